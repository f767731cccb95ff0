// A GPU has all the planes of a batch in memory at once. A CPU thread has one at a time, which stays in its
// cache.

#include "backends/fft.hpp"
#include "core/threads.hpp"
#include "kernels/local_hamiltonian/portable/planes.hpp"

namespace miniapp::local {

namespace {

/// Each stack starts at a multiple of this many complex numbers.
constexpr int stack_alignment = 8;

/// A stack holds some planes on the grid, as [axis 1][plane][axis 2]. The steps below act on it.
template <class Real>
struct PlaneStack {
  using Complex = Kokkos::complex<Real>;
  Sticks<Real> sticks;
  Complex* data;
  int first_plane;
  int planes;

  KOKKOS_FORCEINLINE_FUNCTION Complex& operator()(std::int64_t row, int k) const {
    return data[row * sticks.grid[2] + k];
  }
  KOKKOS_FORCEINLINE_FUNCTION int plane_of(std::int64_t row) const {
    return first_plane + static_cast<int>(row) % planes;
  }
  KOKKOS_FORCEINLINE_FUNCTION int index_of(std::int64_t row) const { return static_cast<int>(row) / planes; }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t point(std::int64_t row, int k) const {
    return sticks.field_row(plane_of(row), index_of(row)) + k;
  }
  Unmanaged<Complex*> array() const { return Unmanaged<Complex*>(data, all_rows() * sticks.grid[2]); }
  std::int64_t all_rows() const { return std::int64_t{sticks.grid[1]} * planes; }
  std::int64_t occupied_rows() const { return std::int64_t{sticks.extent[1]} * planes; }
};

/// `for_each` is a launch on a GPU, and a loop in the calling thread on a CPU.
template <class Body>
void for_each(const char* label, const ExecutionSpace& space, std::int64_t rows, int length,
              const Body& body) {
  if constexpr (on_host) {
    for (std::int64_t row = 0; row < rows; ++row) {
      for (int k = 0; k < length; ++k) body(row, k);
    }
  } else {
    for_each_in_rows(label, space, rows, length, body);
  }
}

template <class Real>
void expand(const ExecutionSpace& space, const PlaneStack<Real> stack) {
  for_each(
      "miniapp::local_hamiltonian::expand", space, stack.occupied_rows(), stack.sticks.grid[2],
      KOKKOS_LAMBDA(std::int64_t row, int k) {
        const StickRow range = stack.sticks.rows[stack.index_of(row)];
        stack(row, k) = range.has(k) ? stack.sticks.plane(stack.plane_of(row))[range.offset + k] : Real(0);
      });
}

template <class Real>
void clear_unoccupied(const ExecutionSpace& space, const PlaneStack<Real> stack) {
  const std::int64_t first = stack.occupied_rows();
  for_each(
      "miniapp::local_hamiltonian::clear", space, stack.all_rows() - first, stack.sticks.grid[2],
      KOKKOS_LAMBDA(std::int64_t row, int k) { stack(first + row, k) = Real(0); });
}

template <class Real>
void compress(const ExecutionSpace& space, const PlaneStack<Real> stack) {
  for_each(
      "miniapp::local_hamiltonian::compress", space, stack.occupied_rows(), stack.sticks.extent[2],
      KOKKOS_LAMBDA(std::int64_t row, int k) {
        const StickRow range = stack.sticks.rows[stack.index_of(row)];
        if (range.has(k)) stack.sticks.plane(stack.plane_of(row))[range.offset + k] = stack(row, k);
      });
}

template <class Real>
void multiply(const ExecutionSpace& space, const PlaneStack<Real> stack, Values<Real> field) {
  for_each(
      "miniapp::local_hamiltonian::multiply", space, stack.all_rows(), stack.sticks.grid[2],
      KOKKOS_LAMBDA(std::int64_t row, int k) { stack(row, k) *= field[stack.point(row, k)]; });
}

/// Rows `step` apart, from the start of `up`, have their other spin component at `down`.
template <class Real>
void mix(const ExecutionSpace& space, const PlaneStack<Real> up, Kokkos::complex<Real>* down, int step,
         SpinFields<Real> fields) {
  for_each(
      "miniapp::local_hamiltonian::mix_spinors", space, up.all_rows() / step, up.sticks.grid[2],
      KOKKOS_LAMBDA(std::int64_t pair, int k) {
        Kokkos::complex<Real>& u = up(pair * step, k);
        fields.mix(up.point(pair * step, k), u, down[&u - up.data]);
      });
}

/// Each run of `slots` rows belongs to the same points, and the first `used` of them count.
template <class Real>
void square(const ExecutionSpace& space, const PlaneStack<Real> stack, int used, int slots, Real scale,
            Unmanaged<Real*> rho) {
  for_each(
      "miniapp::local_hamiltonian::add_squares", space, stack.all_rows() / slots, stack.sticks.grid[2],
      KOKKOS_LAMBDA(std::int64_t run, int k) {
        Real sum = 0;
        for (int slot = 0; slot < used; ++slot) sum += squared_modulus(stack(run * slots + slot, k));
        rho[stack.point(run * slots, k)] += scale * sum;
      });
}

template <class Real>
class LibraryPlanes final : public Planes<Real> {
  using Complex = Kokkos::complex<Real>;

 public:
  LibraryPlanes(const ExecutionSpace& space, const Sticks<Real>& sticks)
      : m_space(space),
        m_sticks(sticks),
        m_planes(on_host ? 1 : std::max(sticks.planes(), 1)),
        m_stacks(allocate<Complex**>(
            space, "miniapp::local_hamiltonian::stacks", on_host ? 2 * space.concurrency() : 1,
            round_up(std::int64_t{m_planes} * sticks.grid[1] * sticks.grid[2], stack_alignment))),
        m_rows(space,
               {.lengths = {sticks.grid[2]},
                .count = std::int64_t{sticks.extent[1]} * m_planes,
                .stride = 1,
                .distance = sticks.grid[2],
                .serial = true},
               flat(m_stacks)),
        m_columns(space,
                  {.lengths = {sticks.grid[1]},
                   .count = std::int64_t{m_planes} * sticks.grid[2],
                   .stride = std::int64_t{m_planes} * sticks.grid[2],
                   .distance = 1,
                   .serial = true},
                  flat(m_stacks)) {}

  void convolve(Values<Real> field, int slots) const override {
    for_each_chunk(slots, 1, [&](const PlaneStack<Real>& stack) {
      to_grid(stack);
      multiply(m_space, stack, field);
      from_grid(stack);
    });
  }

  void mix_spinors(SpinFields<Real> fields, int slots) const override {
    for_each_chunk(slots, 2, [&](const PlaneStack<Real>& stack) {
      // On a GPU the one stack holds both components, in alternate rows.
      const PlaneStack<Real> down{m_sticks, stack.data + (on_host ? m_stacks.extent(1) : m_sticks.grid[2]),
                                  stack.first_plane + 1, 1};
      to_grid(stack);
      if (on_host) to_grid(down);
      mix(m_space, stack, down.data, on_host ? 1 : 2, fields);
      from_grid(stack);
      if (on_host) from_grid(down);
    });
  }

  void add_squares(Real scale, int slots, Unmanaged<Real*> rho) const override {
    for_each_chunk(slots, slots, [&](PlaneStack<Real> stack) {
      for (int pass = 0; pass < (on_host ? slots : 1); ++pass, ++stack.first_plane) {
        to_grid(stack);
        square(m_space, stack, on_host ? 1 : slots, on_host ? 1 : m_sticks.slots, scale, rho);
      }
    });
  }

 private:
  /// `for_each_chunk` calls work(chunk) for chunks of `run` slots that cover the batch.
  template <class Work>
  void for_each_chunk(int slots, int run, const Work& work) const {
    if constexpr (on_host) {
      const int runs = slots / run;
      share_among_threads(
          "miniapp::local_hamiltonian::planes", m_space, m_sticks.grid[0] * runs,
          [&](std::int64_t item, int thread) {
            work(PlaneStack<Real>{m_sticks, &m_stacks(2 * thread, 0),
                                  static_cast<int>(item / runs * m_sticks.slots + item % runs * run), 1});
          });
    } else if (m_sticks.planes() > 0) {
      work(PlaneStack<Real>{m_sticks, m_stacks.data(), 0, m_planes});
    }
  }

  void to_grid(const PlaneStack<Real>& stack) const {
    expand(m_space, stack);
    m_rows.backward(stack.array());
    clear_unoccupied(m_space, stack);
    m_columns.backward(stack.array());
  }

  void from_grid(const PlaneStack<Real>& stack) const {
    m_columns.forward(stack.array());
    m_rows.forward(stack.array());
    compress(m_space, stack);
  }

  ExecutionSpace m_space;
  Sticks<Real> m_sticks;
  int m_planes;  ///< A stack has this many.
  View<Complex**> m_stacks;
  backend::Fft<Real> m_rows;
  backend::Fft<Real> m_columns;
};

}  // namespace

template <class Real>
std::unique_ptr<Planes<Real>> make_library_planes(const ExecutionSpace& space, const Sticks<Real>& sticks) {
  return std::make_unique<LibraryPlanes<Real>>(space, sticks);
}

template std::unique_ptr<Planes<float>> make_library_planes(const ExecutionSpace&, const Sticks<float>&);
template std::unique_ptr<Planes<double>> make_library_planes(const ExecutionSpace&, const Sticks<double>&);

}  // namespace miniapp::local
