// A block takes one plane from its sticks to the grid and back. The occupied rows stay in shared memory
// throughout, and the columns pass through a second array a few at a time. Kokkos offers a team only 48 KB.

#include "backends/cuda/launch.hpp"
#include "kernels/local_hamiltonian/native.hpp"
#include "kernels/local_hamiltonian/portable/line_transform.hpp"

namespace miniapp::local {

namespace {

constexpr int most_threads = 512;
constexpr int warp_threads = 32;

/// The pitch is odd, so that threads on neighbouring rows use different banks.
constexpr int pitch_of(int length) { return length | 1; }

template <class Real>
std::size_t shared_bytes(const Sticks<Real>& sticks, int lines) {
  const int n1 = sticks.grid[1], n2 = sticks.grid[2];
  return sizeof(Kokkos::complex<Real>) * (sticks.extent[1] * pitch_of(n2) + n1 * lines + n1 + n2);
}

/// The loop shares out `lines` x `count` items, with neighbouring threads on neighbouring lines or within one
/// line.
template <bool AcrossLines>
__device__ auto block_loop(int lines) {
  return [lines](int count, const auto& body) {
    const unsigned fastest = AcrossLines ? lines : count;
    for (unsigned item = threadIdx.x; item < static_cast<unsigned>(lines * count); item += blockDim.x) {
      const int fast = item % fastest;
      const int slow = item / fastest;
      body(AcrossLines ? fast : slow, AcrossLines ? slow : fast);
    }
  };
}

template <class Real>
__global__ void __launch_bounds__(most_threads, 1)
    convolve_planes(const Sticks<Real> sticks, const TwoStage<Real> given_columns,
                    const TwoStage<Real> given_rows, int lines, const Real* __restrict__ field) {
  using Complex = Kokkos::complex<Real>;
  extern __shared__ __align__(16) char shared[];
  const int n1 = sticks.grid[1], n2 = sticks.grid[2], occupied_rows = sticks.extent[1], pitch = pitch_of(n2);
  Complex* plane = reinterpret_cast<Complex*>(shared);
  Complex* work = plane + occupied_rows * pitch;
  Complex* twiddles = work + n1 * lines;
  for (int i = threadIdx.x; i < n1 + n2; i += blockDim.x)
    twiddles[i] = i < n1 ? given_columns.twiddles[i] : given_rows.twiddles[i - n1];
  // These are copies, because Clang takes any pointer in a kernel's parameter to be to global memory.
  const TwoStage<Real> columns{given_columns.outer, given_columns.inner, twiddles};
  const TwoStage<Real> rows{given_rows.outer, given_rows.inner, twiddles + n1};

  const int p = blockIdx.y * sticks.slots + blockIdx.x;
  Complex* global = sticks.plane(p);
  field += sticks.field_row(p, 0);
  const auto in_plane = [&](int row, int position) -> Complex& { return plane[row * pitch + position]; };
  const auto in_work = [&](int line, int position) -> Complex& { return work[position * lines + line]; };
  const auto read_row = [&](int row, int k, int j) { return in_plane(row, k * rows.inner + j); };
  const auto write_row = [&](int row, int k, int j, const Complex& value) {
    in_plane(row, k * rows.inner + j) = value;
  };
  __syncthreads();

  spread(
      rows, block_loop<false>(occupied_rows),
      [&](int row, int k) {
        const StickRow range = sticks.rows[row];
        return k >= range.begin && k < range.end ? global[range.offset + k] : Real(0);
      },
      in_plane);
  __syncthreads();
  inner_stage<+1>(rows, block_loop<true>(occupied_rows), read_row, write_row);
  __syncthreads();

  // A thread keeps its line and part from round to round, so it collects what it will next spread into, and
  // the rounds need no barrier between them.
  const int line = threadIdx.x % lines;
  const int part = threadIdx.x / lines;
  for (int column = line; column - line < n2; column += lines) {
    const auto own = [&](int count, const auto& body) {
      if (part < count && column < n2) body(line, part);
    };
    spread(
        columns, own, [&](int, int row) { return row < occupied_rows ? in_plane(row, column) : Real(0); },
        in_work);
    __syncthreads();
    inner_convolution(columns, own, in_work, [&](int, int row) { return field[row * n2 + column]; });
    __syncthreads();
    collect(columns, own, in_work, [&](int, int row, const Complex& value) {
      if (row < occupied_rows) in_plane(row, column) = value;
    });
  }
  __syncthreads();

  inner_stage<-1>(rows, block_loop<true>(occupied_rows), read_row, write_row);
  __syncthreads();
  collect(rows, block_loop<false>(occupied_rows), in_plane, [&](int row, int k, const Complex& value) {
    const StickRow range = sticks.rows[row];
    if (k >= range.begin && k < range.end) global[range.offset + k] = value;
  });
}

/// `shuffle` puts each row of a field in the order in which the rows' transform leaves its points.
template <class Real>
void shuffle(const ExecutionSpace& space, const TwoStage<Real>& rows, Values<Real> field,
             const View<Real*>& shuffled) {
  const int n = rows.length();
  for_each_in_rows(
      "miniapp::local_hamiltonian::cuda::shuffle_field", space, shuffled.size() / n, n,
      KOKKOS_LAMBDA(std::int64_t row, int position) {
        shuffled(row * n + position) = field[row * n + rows.point_at(position)];
      });
}

/// The whole of a convolution is one kernel, with the occupied half of a plane in shared memory.
template <class Real>
class SharedPlanes final : public NativePlanes<Real> {
 public:
  SharedPlanes(const ExecutionSpace& space, const Sticks<Real>& sticks, TwoStagePlan<Real> columns,
               TwoStagePlan<Real> rows, int lines)
      : m_space(space),
        m_sticks(sticks),
        m_columns(std::move(columns)),
        m_rows(std::move(rows)),
        m_lines(lines),
        m_shuffled_field(
            allocate<Real*>(space, "miniapp::local_hamiltonian::shuffled_field", point_count(sticks.grid))) {}

  void set_field(Values<Real> field) override { shuffle(m_space, m_rows.view(), field, m_shuffled_field); }

  void convolve(int slots) override {
    backend::launch_cuda(
        m_space, "miniapp::local_hamiltonian::cuda::convolve_planes",
        {dim3(slots, m_sticks.grid[0]), round_up(m_lines * m_columns.view().outer, warp_threads),
         shared_bytes(m_sticks, m_lines)},
        convolve_planes<Real>, m_sticks, m_columns.view(), m_rows.view(), m_lines, m_shuffled_field.data());
  }

 private:
  ExecutionSpace m_space;
  Sticks<Real> m_sticks;
  TwoStagePlan<Real> m_columns;
  TwoStagePlan<Real> m_rows;
  int m_lines;  ///< A block works on this many columns at a time.
  View<Real*> m_shuffled_field;
};

}  // namespace

template <class Real>
std::unique_ptr<NativePlanes<Real>> make_native_planes(const Context& context, const Sticks<Real>& sticks) {
  const auto columns = TwoStagePlan<Real>::make(context.space, sticks.grid[1]);
  const auto rows = TwoStagePlan<Real>::make(context.space, sticks.grid[2]);
  if (!columns || !rows) return nullptr;

  const int n2 = sticks.grid[2];
  const int threads =
      context.launch->get("local_hamiltonian.plane_threads", most_threads, 128, most_threads, 32);
  int lines = std::min(n2, threads / columns->view().outer);
  constexpr int fewest_lines = 8;
  const int fewest = std::min(n2, fewest_lines);
  while (lines >= fewest &&
         shared_bytes(sticks, lines) > context.space.cuda_device_prop().sharedMemPerBlockOptin)
    --lines;
  if (lines < fewest) return nullptr;
  return std::make_unique<SharedPlanes<Real>>(context.space, sticks, *columns, *rows,
                                              divide_up(n2, divide_up(n2, lines)));
}

template std::unique_ptr<NativePlanes<float>> make_native_planes(const Context&, const Sticks<float>&);
template std::unique_ptr<NativePlanes<double>> make_native_planes(const Context&, const Sticks<double>&);

}  // namespace miniapp::local
