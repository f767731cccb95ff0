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
        stack(row, k) = k >= range.begin && k < range.end
                            ? stack.sticks.plane(stack.plane_of(row))[range.offset + k]
                            : Real(0);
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
        if (k >= range.begin && k < range.end)
          stack.sticks.plane(stack.plane_of(row))[range.offset + k] = stack(row, k);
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
  using Complex = Kokkos::complex<Real>;
  for_each(
      "miniapp::local_hamiltonian::mix_spinors", space, up.all_rows() / step, up.sticks.grid[2],
      KOKKOS_LAMBDA(std::int64_t pair, int k) {
        const std::int64_t at = up.point(pair * step, k);
        Complex& u = up(pair * step, k);
        Complex& d = down[&u - up.data];
        const Complex flip(fields.bx[at], fields.by[at]);
        const Complex new_u = (fields.v[at] + fields.bz[at]) * u + Kokkos::conj(flip) * d;
        d = (fields.v[at] - fields.bz[at]) * d + flip * u;
        u = new_u;
      });
}

/// Each run of `slots` rows belongs to the same points.
template <class Real>
void square(const ExecutionSpace& space, const PlaneStack<Real> stack, int slots, Real scale,
            Unmanaged<Real*> rho) {
  for_each(
      "miniapp::local_hamiltonian::add_squares", space, stack.all_rows() / slots, stack.sticks.grid[2],
      KOKKOS_LAMBDA(std::int64_t run, int k) {
        Real sum = 0;
        for (int slot = 0; slot < slots; ++slot) sum += squared_modulus(stack(run * slots + slot, k));
        rho[stack.point(run * slots, k)] += scale * sum;
      });
}

template <class Real>
void to_grid(const ExecutionSpace& space, const backend::Fft<Real>& rows, const backend::Fft<Real>& columns,
             const PlaneStack<Real>& stack) {
  expand(space, stack);
  rows.backward(stack.array());
  clear_unoccupied(space, stack);
  columns.backward(stack.array());
}

template <class Real>
void from_grid(const ExecutionSpace& space, const backend::Fft<Real>& rows, const backend::Fft<Real>& columns,
               const PlaneStack<Real>& stack) {
  columns.forward(stack.array());
  rows.forward(stack.array());
  compress(space, stack);
}

}  // namespace

template <class Real>
LibraryPlanes<Real>::LibraryPlanes(const ExecutionSpace& space, const Sticks<Real>& sticks, bool fuse)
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
                flat(m_stacks)),
      m_fused(fuse ? TwoStagePlan<Real>::make(space, sticks.grid[1]) : std::nullopt) {}

template <class Real>
template <class Work>
void LibraryPlanes<Real>::for_each_chunk(int slots, int run, const Work& work) const {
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

template <class Real>
void LibraryPlanes<Real>::convolve(Values<Real> field, int slots) const {
  for_each_chunk(slots, 1, [&](const PlaneStack<Real>& stack) {
    if constexpr (!on_host) {
      if (m_fused) {
        expand(m_space, stack);
        m_rows.backward(stack.array());
        convolve_lines(m_space, m_fused->view(), m_sticks, field, stack.array());
        m_rows.forward(stack.array());
        return compress(m_space, stack);
      }
    }
    to_grid(m_space, m_rows, m_columns, stack);
    multiply(m_space, stack, field);
    from_grid(m_space, m_rows, m_columns, stack);
  });
}

template <class Real>
void LibraryPlanes<Real>::mix_spinors(SpinFields<Real> fields, int slots) const {
  for_each_chunk(slots, 2, [&](const PlaneStack<Real>& stack) {
    // On a GPU the one stack holds both components, in alternate rows.
    const PlaneStack<Real> down{m_sticks, stack.data + (on_host ? m_stacks.extent(1) : m_sticks.grid[2]),
                                stack.first_plane + 1, 1};
    to_grid(m_space, m_rows, m_columns, stack);
    if (on_host) to_grid(m_space, m_rows, m_columns, down);
    mix(m_space, stack, down.data, on_host ? 1 : 2, fields);
    from_grid(m_space, m_rows, m_columns, stack);
    if (on_host) from_grid(m_space, m_rows, m_columns, down);
  });
}

template <class Real>
void LibraryPlanes<Real>::add_squares(Real scale, int slots, Unmanaged<Real*> rho) const {
  for_each_chunk(slots, slots, [&](PlaneStack<Real> stack) {
    for (int pass = 0; pass < (on_host ? slots : 1); ++pass, ++stack.first_plane) {
      to_grid(m_space, m_rows, m_columns, stack);
      square(m_space, stack, on_host ? 1 : m_sticks.slots, scale, rho);
    }
  });
}

template class LibraryPlanes<float>;
template class LibraryPlanes<double>;

}  // namespace miniapp::local
