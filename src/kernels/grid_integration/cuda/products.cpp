// The CUDA variant does the dense products on the tensor cores, and keeps the orbitals on the chip for a
// density or a force.

#include "kernels/grid_integration/cuda/integrate.hpp"
#include "kernels/grid_integration/cuda/patch.hpp"
#include "kernels/grid_integration/native.hpp"

namespace miniapp::grid {

namespace {

#if defined(KOKKOS_ARCH_MAXWELL) || defined(KOKKOS_ARCH_PASCAL) || defined(KOKKOS_ARCH_VOLTA) || \
    defined(KOKKOS_ARCH_TURING75)
constexpr bool has_tensor_cores = false;
#else
constexpr bool has_tensor_cores = true;
#endif

/// In double precision a patch's orbitals fill most of a multiprocessor's shared memory. In single precision
/// two fit, and one block multiplies while the other evaluates.
template <class Real>
constexpr int patch_blocks = sizeof(double) / sizeof(Real);
template <class Real>
constexpr int patch_threads = 512 / patch_blocks<Real>;

/// The lane's two totals gain half of sum_ik D_ik p_i p_k, for places i from `first` up to `end`, and k up
/// to i and below `depth`. The strips' steps are laid end to end, and each warp takes an equal run of them.
template <int Slots, class Real>
__device__ void add_triangle(const Patch<Real>& patch, int first, int end, int depth, double (&totals)[2]) {
  const Lane lane;
  const auto steps_of = [&](int bottom) { return min(bottom, depth) / mma_depth; };
  int steps = 0;
  for (int bottom = end; bottom > first; bottom -= mma_rows) steps += steps_of(bottom);
  const int warps = blockDim.x / warp_threads;
  int begin = steps * lane.warp / warps, stop = steps * (lane.warp + 1) / warps;
  for (int bottom = end; stop > 0; begin -= steps_of(bottom), stop -= steps_of(bottom), bottom -= mma_rows) {
    if (max(begin, 0) >= min(stop, steps_of(bottom))) continue;
    const int top = bottom - mma_rows;
    const auto place_of = [&](int r) { return top + r * mma_rows / 2 + lane.g; };
    int rows[lane_rows];
    for (int r = 0; r < lane_rows; ++r) rows[r] = patch.dense_rows[max(place_of(r), first)];
    Real sums[blocks_of_points][4] = {};
    patch.template multiply<Slots, true>(sums, rows, max(begin, 0), min(stop, steps_of(bottom)), place_of(0));

    Real columns[2 * blocks_of_points] = {};
#pragma unroll
    for (int r = 0; r < lane_rows; ++r) {
      if (place_of(r) < first) continue;
      const auto* values =
          reinterpret_cast<const Two<Real>*>(patch.values + place_of(r) * patch.pitch) + lane.q;
#pragma unroll
      for (int n = 0; n < blocks_of_points; ++n) {
        const Two<Real> both = values[n * group_lanes];
        for (int c = 0; c < 2; ++c) columns[2 * n + c] += sums[n][2 * r + c] * both.value[c];
      }
    }
    // Eight lanes share these columns. Each round halves what a lane keeps, until it has points 8 g + 2 q +
    // c.
    static_for<3>([&](auto round) {
      constexpr int kept = blocks_of_points >> decltype(round)::value;
      const bool upper = (lane.g & kept / 2) != 0;
#pragma unroll
      for (int c = 0; c < kept; ++c) {
        const Real low = columns[c], high = columns[c + kept];
        columns[c] =
            (upper ? high : low) + __shfl_xor_sync(all_lanes, upper ? low : high, group_lanes * kept / 2);
      }
    });
    for (int c = 0; c < 2; ++c) totals[c] += columns[c];
  }
}

/// If the rows do not all fit, some stay while the later ones pass by, a strip at a time.
template <class Real, int Slots>
__global__ void __launch_bounds__(patch_threads<Real>, patch_blocks<Real>)
    sum_density(const __grid_constant__ PatchArguments<Real> arguments, double* field) {
  extern __shared__ __align__(16) char shared[];

  Patch<Real> patch(arguments, shared);
  const int rows = patch.list.size, capacity = arguments.capacity;
  double totals[2] = {};
  for (int first = 0, staying = 0; first < rows; first += staying) {
    staying = rows - first <= capacity ? capacity : capacity - mma_rows;
    for (int next = first, at = 0; next < rows; next += capacity - at, at = staying) {
      const int count = min(rows - next, capacity - at);
      patch.fill(next, count, at);
      add_triangle<Slots>(patch, at, at + round_up(count, mma_depth), staying, totals);
    }
  }
  for (int c = 0; c < 2 && rows > 0; ++c) {
    const std::int64_t index =
        patch.tiles.field_index(patch.tile, patch.first_point + 2 * patch.lane.number + c);
    if (index >= 0) atomicAdd(field + index, 2 * totals[c]);
  }
}

/// The warps take turns at the strips. If the rows do not all fit, the products gain the
/// terms of some at a time.
template <class Real, int Slots>
__global__ void __launch_bounds__(patch_threads<Real>, patch_blocks<Real>)
    multiply_orbitals(const __grid_constant__ PatchArguments<Real> arguments, Weights weights,
                      Real* products) {
  extern __shared__ __align__(16) char shared[];
  __shared__ Real weight[patch_points];

  Patch<Real> patch(arguments, shared);
  const Lane lane;
  if (threadIdx.x < patch_points)
    weight[threadIdx.x] =
        static_cast<Real>(weights(patch.tiles, patch.tile, patch.first_point + threadIdx.x));
  const int size = patch.list.size, turn = patch_threads<Real> / warp_threads * mma_rows;
  for (int first = 0; first < size; first += arguments.capacity) {
    const int count = min(size - first, arguments.capacity);
    patch.fill(first, count, 0);
    for (int bottom = size - lane.warp * mma_rows; bottom > 0; bottom -= turn) {
      int numbers[lane_rows];
      int rows[lane_rows];
      for (int r = 0; r < lane_rows; ++r) {
        const int listed = bottom - mma_rows + r * mma_rows / 2 + lane.g;
        numbers[r] = listed < 0 ? -1 : patch.list.rows[listed];
        rows[r] = patch.tiles.dense_rows[patch.tile.first_row + max(numbers[r], 0)];
      }
      Real sums[blocks_of_points][4] = {};
      const int steps = divide_up(count, mma_depth);
      patch.template multiply<Slots, false>(sums, rows, 0, steps);
#pragma unroll
      for (int r = 0; r < lane_rows; ++r) {
        if (numbers[r] < 0) continue;
        Real* row = products + patch.start +
                    place<device_panel>(patch.tile, numbers[r], patch.first_point + 2 * lane.q);
        const auto finish = [&](bool fresh) {
#pragma unroll
          for (int n = 0; n < blocks_of_points; ++n) {
            auto* to =
                reinterpret_cast<Two<Real>*>(row + place<device_panel>(patch.tile, 0, n * mma_columns));
            Two<Real> both = fresh ? Two<Real>{} : *to;
            for (int c = 0; c < 2; ++c)
              both.value[c] += weight[n * mma_columns + 2 * lane.q + c] * sums[n][2 * r + c];
            *to = both;
          }
        };
        first == 0 ? finish(true) : finish(false);
      }
    }
  }
}

template <class Real>
class CudaSteps final : public DeviceSteps<Real> {
  using DeviceSteps<Real>::tiles;

 public:
  explicit CudaSteps(const Context& context)
      : DeviceSteps<Real>(context, 1),
        m_integrate_stages(context.launch->get("grid_integration.integrate_stages", 2, 2, 3)),
        m_apply_stages(context.launch->get("grid_integration.apply_stages", 3, 3, 4)) {
    this->arrangement.values_on_chip = true;
  }

  Variant variant() const override { return Variant::native; }

  void add_matrix(const Batch<Real>& batch, int component, Weights weights, Out matrix) override {
    backend::with_constant<2, 3>(m_integrate_stages, [&](auto count) {
      constexpr int stages = decltype(count)::value;
      backend::launch_cuda(this->space(), "miniapp::grid_integration::cuda::integrate",
                           Square<Real>::shape(tiles, batch, stages), integrate<Real, stages>, tiles, batch,
                           batch.orbitals[component], weights, matrix.data());
    });
  }
  void add_field(const Batch<Real>& batch, int component, In, Out field) override {
    backend::with_constant<2, 3>(m_apply_stages - 1, [&](auto slots) {
      launch("miniapp::grid_integration::cuda::density", sum_density<Real, decltype(slots)::value>, batch,
             component, field.data());
    });
  }
  void multiply(const Batch<Real>& batch, int component, In, Weights weights) override {
    backend::with_constant<2, 3>(m_apply_stages - 1, [&](auto slots) {
      launch("miniapp::grid_integration::cuda::multiply", multiply_orbitals<Real, decltype(slots)::value>,
             batch, component, weights, batch.products[component]);
    });
  }

 private:
  template <class Kernel, class... Rest>
  void launch(const char* label, Kernel kernel, const Batch<Real>& batch, int component,
              const Rest&... rest) const {
    constexpr int other_bytes = 2048;  // They are the system's, and the kernels' own few.
    const auto room =
        static_cast<int>(this->space().cuda_device_prop().sharedMemPerMultiprocessor) / patch_blocks<Real> -
        other_bytes;
    const int capacity = std::min(round_up(tiles.longest_list, mma_depth),
                                  room / Patch<Real>::bytes_per_row / mma_depth * mma_depth);
    backend::launch_cuda(this->space(), label,
                         {dim3(tiles.lists, batch.tile_count), patch_threads<Real>,
                          std::size_t{Patch<Real>::bytes_per_row} * capacity},
                         kernel, PatchArguments<Real>{tiles, batch, batch.orbitals[component], capacity},
                         rest...);
  }

  int m_integrate_stages;
  int m_apply_stages;
};

}  // namespace

template <class Real>
std::unique_ptr<Steps<Real>> make_native_steps(const Context& context) {
  return has_tensor_cores ? std::make_unique<CudaSteps<Real>>(context) : nullptr;
}

template std::unique_ptr<Steps<float>> make_native_steps(const Context&);
template std::unique_ptr<Steps<double>> make_native_steps(const Context&);

}  // namespace miniapp::grid
