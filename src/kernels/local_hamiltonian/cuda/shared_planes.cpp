// A block takes a plane from its sticks to the grid and back, and the occupied rows stay in shared memory
// throughout. Kokkos offers a team only 48 KB, and no barrier for a part of it.
//
// The block's warps form squads, each of which transforms a few lines at a time and has a barrier of its own.
// The squads fall out of step, so that one does arithmetic while another waits for shared memory.
// They all go through every round, even one that has no line for them: otherwise Compute Sanitizer misses the
// block's next barrier, and reports races across it.

#include "backends/cuda/launch.hpp"
#include "backends/launch_bounds.hpp"
#include "kernels/local_hamiltonian/native.hpp"
#include "kernels/local_hamiltonian/portable/line_transform.hpp"

namespace miniapp::local {

namespace {

constexpr int warp_threads = 32;
constexpr int cache_line = 128;
constexpr int most_squads = 15;    // A block has 16 barriers, and one is for all its threads.
constexpr int largest_radix = 16;  // A plane that needs a larger one leaves room for too few squads.

/// A kernel for the lighter radices alone has fewer registers, and so more threads.
constexpr int most_threads(int radix) { return radix <= 10 ? 768 : (radix <= 12 ? 640 : 512); }

/// A squad's lines fill the banks of shared memory once.
template <class Real>
constexpr int squad_lines = cache_line / sizeof(Kokkos::complex<Real>);

/// The first half of a column's runs take the place of its coefficients. The others lie in spare columns at
/// the side of the plane, of which each squad has its own.
template <class Real>
struct PlaneShape {
  Radices columns, rows;
  int squads;

  constexpr int radix() const { return std::max(columns.outer, rows.outer); }
  constexpr int squad_threads() const { return round_up(squad_lines<Real> * radix(), warp_threads); }
  constexpr int height() const { return occupied_runs(columns.outer) * columns.inner; }
  /// The pitch is odd, so that threads on neighbouring rows use different banks.
  constexpr int pitch() const { return (rows.outer * rows.inner + squads * squad_lines<Real>) | 1; }
  std::size_t bytes() const {
    return sizeof(Kokkos::complex<Real>) *
           (height() * pitch() + outer_twiddles(columns) + outer_twiddles(rows));
  }
};

/// A thread has at most one short transform in each stage.
__device__ auto only(bool active, int part) {
  return [=](int count, const auto& body) {
    if (active && part < count) body(backend::afresh(part));
  };
}

/// A block takes the planes of the first `slots` slots in turn with the others.
template <class Real, int LargestRadix>
__global__ void __launch_bounds__(most_threads(LargestRadix), 1)
    convolve_planes(const Sticks<Real> sticks, Divisor slots, const PlaneShape<Real> shape,
                    const Kokkos::complex<Real>* column_twiddles, const Kokkos::complex<Real>* row_twiddles,
                    const Real* field) {
  using Complex = Kokkos::complex<Real>;
  constexpr int lines = squad_lines<Real>;
  extern __shared__ __align__(16) char shared[];
  const int occupied_rows = sticks.extent[1];
  int n2 = sticks.grid[2], pitch = shape.pitch();
  Complex* const plane = reinterpret_cast<Complex*>(shared);
  Complex* const twiddles = plane + shape.height() * pitch;
  const int of_columns = outer_twiddles(shape.columns);
  for (int i = threadIdx.x; i < of_columns + outer_twiddles(shape.rows); i += blockDim.x)
    twiddles[i] = i < of_columns ? column_twiddles[i] : row_twiddles[i - of_columns];
  const LineTransform<Real, LargestRadix> columns{{shape.columns.outer, 1, shape.columns.inner}, twiddles};
  const LineTransform<Real, LargestRadix> rows{{shape.rows.outer, 1, shape.rows.inner},
                                               twiddles + of_columns};
  __syncthreads();

  const unsigned squad = threadIdx.x / shape.squad_threads(), member = threadIdx.x % shape.squad_threads();
  const int first_line = squad * lines, turn = shape.squads * lines;
  const auto wait_for_squad = [&] { __barrier_sync_count(squad + 1, shape.squad_threads()); };
  const int line = member % lines, part = member / lines;
  // Where they read and write sticks, neighbouring threads go along a row instead. A few parts that are left
  // over once it has filled the banks would clash with the next row's, so those still go across the rows.
  const int in_order =
      rows.inner > lines && rows.inner % lines <= lines / 2 ? rows.inner / lines * lines : rows.inner;
  const int stick_line = part < in_order ? member / in_order : line,
            stick_part = part < in_order ? member % in_order : part;
  const auto in_row = [&](int j) {
    return [start = plane + j * pitch, length = rows.inner](int run, int offset) -> Complex& {
      return start[run * length + offset];
    };
  };
  // The call leaves the plane's index along axis 0 in `item`.
  const auto take_plane = [&](unsigned& item) {
    const int slot = slots.divide(item);
    return sticks.plane(item * sticks.slots + slot);
  };

  for (unsigned item = blockIdx.x, items = sticks.grid[0] * slots.value(); item < items; item += gridDim.x) {
    // The strides of every radix would not fit in registers.
    pitch = backend::afresh(pitch);
    n2 = backend::afresh(n2);
    unsigned index = item;
    Complex* const global = take_plane(index);
    for (int done = 0; done < occupied_rows; done += turn) {
      const int first = done + first_line, j = first + stick_line;
      const StickRow range = sticks.rows[min(j, occupied_rows - 1)];
      Complex* const row = backend::afresh(global + range.offset);
      spread(
          rows, only(j < occupied_rows, stick_part), [&](int k) { return sticks.read(row, k, range.has(k)); },
          in_row(j));
      wait_for_squad();
      inner_stage<+1>(rows, only(first + line < occupied_rows, part), reading(in_row(first + line)),
                      writing(in_row(first + line)));
    }
    if (unsigned next_item = item + gridDim.x; next_item < items) {
      const Complex* const next = take_plane(next_item);
      for (int n = threadIdx.x * lines; n < sticks.count; n += blockDim.x * lines)
        asm volatile("prefetch.global.L2 [%0];" : : "l"(next + n));
    }
    __syncthreads();

    // A thread collects from the spare places that it will next spread into, so no barrier parts the rounds.
    for (int done = 0; done < n2; done += turn) {
      const int column = done + first_line + line;
      const auto own = only(column < n2, part);
      const auto in_column = [&](int run, int offset) -> Complex& {
        const int kept = occupied_runs(columns.outer);
        return plane[(run * columns.inner + offset) * pitch +
                     (run < kept ? column : n2 + first_line + line - kept * columns.inner * pitch)];
      };
      spread(
          columns, own, [&](int j) { return j < occupied_rows ? plane[j * pitch + column] : Real(0); },
          in_column);
      wait_for_squad();
      const Real* const factors = field + point_index(sticks.grid, index, 0, 0);
      inner_convolution(columns, own, in_column,
                        [&](int j) { return __ldg(factors + unsigned(j * n2 + column)); });
      wait_for_squad();
      collect(columns, own, in_column,
              [&](int j, const Complex& value) { plane[j * pitch + column] = value; });
    }
    __syncthreads();

    // Nor does one part these rows from the next plane's.
    for (int done = 0; done < occupied_rows; done += turn) {
      const int first = done + first_line, j = first + stick_line;
      const StickRow range = sticks.rows[min(j, occupied_rows - 1)];
      Complex* const row = backend::afresh(global + range.offset);
      inner_stage<-1>(rows, only(first + line < occupied_rows, part), reading(in_row(first + line)),
                      writing(in_row(first + line)));
      wait_for_squad();
      collect(rows, only(j < occupied_rows, stick_part), in_row(j), [&](int k, const Complex& value) {
        if (range.has(k)) row[k] = value;
      });
    }
  }
}

/// `shuffle` puts each row of a field in the order in which the rows' transform leaves its points.
template <class Real>
void shuffle(const ExecutionSpace& space, const LineTransform<Real>& rows, Values<Real> field,
             const View<Real*>& shuffled) {
  const int n = rows.length();
  for_each_in_rows(
      "miniapp::local_hamiltonian::cuda::shuffle_field", space, shuffled.size() / n, n,
      KOKKOS_LAMBDA(std::int64_t row, int position) {
        shuffled(row * n + position) = field[row * n + rows.point_at(position)];
      });
}

template <class Real>
auto kernel_for(const PlaneShape<Real>& shape) {
  if (shape.radix() <= 10) return convolve_planes<Real, 10>;
  return shape.radix() <= 12 ? convolve_planes<Real, 12> : convolve_planes<Real, largest_radix>;
}

template <class Real>
int resident_blocks(const ExecutionSpace& space, const PlaneShape<Real>& shape) {
  return backend::resident_blocks(space, kernel_for(shape), shape.squads * shape.squad_threads(),
                                  shape.bytes());
}

/// A squad goes through this many rounds of lines for a batch. With fewer squads in a block, fewer idle in
/// the last round, and small planes leave room for more blocks.
template <class Real>
int rounds(const ExecutionSpace& space, const Sticks<Real>& sticks, const PlaneShape<Real>& shape) {
  const int lines = shape.squads * squad_lines<Real>;
  return divide_up(sticks.planes(), resident_blocks(space, shape)) *
         (divide_up(sticks.extent[1], lines) + divide_up(sticks.grid[2], lines));
}

template <class Real>
class SharedPlanes final : public NativePlanes<Real> {
 public:
  SharedPlanes(const ExecutionSpace& space, const Sticks<Real>& sticks, const PlaneShape<Real>& shape)
      : m_space(space),
        m_sticks(sticks),
        m_shape(shape),
        m_columns(space, shape.columns),
        m_rows(space, shape.rows),
        m_blocks(resident_blocks(space, shape)),
        m_shuffled_field(
            allocate<Real*>(space, "miniapp::local_hamiltonian::shuffled_field", point_count(sticks.grid))) {}

  void set_field(Values<Real> field) override { shuffle(m_space, m_rows.view(), field, m_shuffled_field); }

  void convolve(int slots) override {
    backend::launch_cuda(m_space, "miniapp::local_hamiltonian::cuda::convolve_planes",
                         {dim3(std::min(m_blocks, slots * m_sticks.grid[0])),
                          m_shape.squad_threads() * m_shape.squads, m_shape.bytes()},
                         kernel_for(m_shape), m_sticks, Divisor(slots), m_shape, m_columns.view().twiddles,
                         m_rows.view().twiddles, m_shuffled_field.data());
  }

 private:
  ExecutionSpace m_space;
  Sticks<Real> m_sticks;
  PlaneShape<Real> m_shape;
  LinePlan<Real> m_columns, m_rows;
  int m_blocks;
  View<Real*> m_shuffled_field;
};

}  // namespace

template <class Real>
std::unique_ptr<NativePlanes<Real>> make_native_planes(const Context& context, const Sticks<Real>& sticks) {
  const auto columns = radices_of(sticks.grid[1]), rows = radices_of(sticks.grid[2]);
  if (!columns || !rows || columns->middle > 1 || rows->middle > 1 ||
      std::max(columns->outer, rows->outer) > largest_radix)
    return nullptr;

  const ExecutionSpace& space = context.space;
  constexpr int most = most_threads(1);
  const int threads = std::min(context.launch->get("local_hamiltonian.plane_threads", most, 128, most, 32),
                               most_threads(std::max(columns->outer, rows->outer)));
  std::optional<PlaneShape<Real>> best;
  for (PlaneShape<Real> shape{*columns, *rows, 1};
       shape.squads <= std::clamp(threads / shape.squad_threads(), 1, most_squads) &&
       shape.bytes() <= space.cuda_device_prop().sharedMemPerBlockOptin;
       ++shape.squads) {
    if (!best || rounds(space, sticks, shape) <= rounds(space, sticks, *best)) best = shape;
  }
  return best ? std::make_unique<SharedPlanes<Real>>(space, sticks, *best) : nullptr;
}

template std::unique_ptr<NativePlanes<float>> make_native_planes(const Context&, const Sticks<float>&);
template std::unique_ptr<NativePlanes<double>> make_native_planes(const Context&, const Sticks<double>&);

}  // namespace miniapp::local
