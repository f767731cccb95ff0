// The CUDA variant runs the portable algorithm with 16-byte streaming loads, in one launch. The last block to
// finish folds the partial results, always in the same order.

#include "backends/cuda/launch.hpp"
#include "kernels/reduction/native.hpp"

namespace miniapp::reduction {

namespace {

constexpr int most_threads = 512;
constexpr int vectors_in_flight = 4;

template <class T, int Count>
struct alignas(sizeof(T) * Count) Vector {
  T value[Count];
};

/// A block folds its chunks of a flat stream into cells[0 .. width).
template <class Op, int Count, class T>
__device__ void fold_stream(const T* values, std::int64_t count, int width, int block, int blocks,
                            typename Op::Total* cells) {
  const int thread = threadIdx.x;
  const int threads = blockDim.x / width * width;
  if (thread < threads) {
    const auto* vectors = reinterpret_cast<const Vector<T, Count>*>(values);
    const std::int64_t chunk = threads * vectors_in_flight;
    typename Op::Total totals[Count] = {};
    std::int64_t i = block * chunk + thread;
    for (; i + chunk - threads < count / Count; i += blocks * chunk) {
      Vector<T, Count> loaded[vectors_in_flight];
      for (int n = 0; n < vectors_in_flight; ++n) loaded[n] = vectors[i + n * threads];
      for (const auto& vector : loaded) {
        for (int k = 0; k < Count; ++k) totals[k] = Op::join(totals[k], Op::lift(vector.value[k]));
      }
    }
    for (; i * Count < count; i += threads) {
      for (int k = 0; k < Count; ++k) {
        if (i * Count + k < count) totals[k] = Op::join(totals[k], Op::lift(values[i * Count + k]));
      }
    }
    for (int k = 0; k < Count; ++k) cells[thread * Count + k] = totals[k];
  }
  fold_rows<Op>(cells, threads * Count / width, width, thread, blockDim.x, [] { __syncthreads(); });
}

template <class Op, int Count, class T>
__global__ void __launch_bounds__(most_threads)
    reduce_kernel(Table<T> table, typename Op::Total* partials, unsigned* finished,
                  typename Op::Total* result) {
  extern __shared__ __align__(16) char shared[];
  auto* cells = reinterpret_cast<typename Op::Total*>(shared);
  const int thread = threadIdx.x;
  fold_stream<Op, Count>(table.values.data(), table.rows * table.width, table.width, blockIdx.x, gridDim.x,
                         cells);

  if (gridDim.x > 1) {
    if (thread < table.columns) {
      partials[blockIdx.x * table.columns + thread] = cells[thread];
      __threadfence();
    }
    __syncthreads();
    // atomicInc wraps to zero as the last block arrives, which readies the counter for the next call.
    const bool last = thread == 0 && atomicInc(finished, gridDim.x - 1) == gridDim.x - 1;
    if (!__syncthreads_or(last)) return;
    __threadfence();
    fold_stream<Op, 1>(partials, gridDim.x * table.columns, table.columns, 0, 1, cells);
  }
  if (thread < table.columns) result[thread] = cells[thread];
}

}  // namespace

template <class Op, class T>
void reduce_native(const Workspace& work, const Table<T>& table, Result<Op> result) {
  using Total = typename Op::Total;
  constexpr int vector_bytes = 16;
  constexpr int per_vector = vector_bytes / sizeof(T);
  const bool aligned = reinterpret_cast<std::uintptr_t>(table.values.data()) % vector_bytes == 0;
  const int blocks = work.teams_for(table.rows * table.width, work.threads * vectors_in_flight * per_vector);
  backend::launch_cuda(
      work.space, "miniapp::reduction::cuda",
      {static_cast<unsigned>(blocks), work.threads, sizeof(Total) * work.threads * per_vector},
      aligned ? reduce_kernel<Op, per_vector, T> : reduce_kernel<Op, 1, T>, table,
      work.partials_as<Total>().data(), work.finished_teams.data(), result.data());
}

template void reduce_native<Add<std::int64_t>>(const Workspace&, const Table<int>&, Unmanaged<std::int64_t*>);
template void reduce_native<Add<double>>(const Workspace&, const Table<float>&, Unmanaged<double*>);
template void reduce_native<Add<double>>(const Workspace&, const Table<double>&, Unmanaged<double*>);
template void reduce_native<Add<FixedPointSum>>(const Workspace&, const Table<FixedPoint>&,
                                                Unmanaged<FixedPointSum*>);
template void reduce_native<Or>(const Workspace&, const Table<int>&, Unmanaged<int*>);
template void reduce_native<Or>(const Workspace&, const Table<std::uint8_t>&, Unmanaged<int*>);

}  // namespace miniapp::reduction
