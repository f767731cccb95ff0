#pragma once

#include "backends/fft.hpp"
#include "dft/sphere.hpp"

namespace miniapp::dft {

/// The half of a grid's waves that a real transform keeps, and a sphere within them.
struct HalfGrid {
  Sphere sphere;
  View<Complex***> values;

  /// The coefficient of G or of -G.
  KOKKOS_INLINE_FUNCTION Complex& at(int g, int sign) const {
    const PlaneWaves::Miller& m = sphere.miller(g);
    return values(wrap(sign * m[0], values.extent_int(0)), wrap(sign * m[1], values.extent_int(1)), m[2]);
  }
};

/// Between a real field and its Fourier coefficients on a sphere: f(r) is the sum of f(G) exp(i G . r).
class GridTransform {
 public:
  GridTransform(const ExecutionSpace& space, GridShape grid, const Sphere& sphere)
      : m_space(space),
        m_grid(grid),
        m_half_grid{sphere, allocate<Complex***>(space, "miniapp::dft::half_grid", grid[0], grid[1],
                                                 grid[2] / 2 + 1)},
        m_planes(space, {{grid[1], grid[2]}, grid[0], 1, plane(), true}, m_half_grid.values.data()),
        m_lines(space, {{grid[0]}, plane(), plane(), 1}, m_half_grid.values.data()) {}

  /// Calls use(g, coefficient) for each wave.
  template <class Use>
  void forward(const double* field, const Use& use) const {
    copy_rows(field, m_grid[2], reals(), 2 * row());
    m_planes.forward(m_half_grid.values.data());
    m_lines.forward(m_half_grid.values.data());
    const double scale = 1 / static_cast<double>(point_count(m_grid));
    const HalfGrid half_grid = m_half_grid;
    Kokkos::parallel_for(
        "miniapp::dft::to_sphere", RangePolicy(m_space, 0, m_half_grid.sphere.size()),
        KOKKOS_LAMBDA(int g) { use(g, scale * half_grid.at(g, 1)); });
  }

  /// Takes each wave's coefficient from source(g).
  template <class Source>
  void backward(const Source& source, double* field) const {
    const HalfGrid half_grid = m_half_grid;
    Kokkos::deep_copy(m_space, half_grid.values, Complex());
    Kokkos::parallel_for(
        "miniapp::dft::from_sphere", RangePolicy(m_space, 0, half_grid.sphere.size()), KOKKOS_LAMBDA(int g) {
          const Complex coefficient = source(g);
          if (half_grid.sphere.miller(g)[2] == 0) half_grid.at(g, -1) = conj(coefficient);
          half_grid.at(g, 1) = coefficient;
        });
    m_lines.backward(m_half_grid.values.data());
    m_planes.backward(m_half_grid.values.data());
    copy_rows(reals(), 2 * row(), field, m_grid[2]);
  }

  void copy_rows(const double* from, int from_length, double* to, int to_length) const {
    for_each_in_rows(
        "miniapp::dft::copy_rows", m_space, std::int64_t{m_grid[0]} * m_grid[1], m_grid[2],
        KOKKOS_LAMBDA(std::int64_t row, int k) { to[row * to_length + k] = from[row * from_length + k]; });
  }

 private:
  int row() const { return m_grid[2] / 2 + 1; }
  std::int64_t plane() const { return std::int64_t{m_grid[1]} * row(); }
  double* reals() const { return reinterpret_cast<double*>(m_half_grid.values.data()); }

  ExecutionSpace m_space;
  GridShape m_grid;
  HalfGrid m_half_grid;
  backend::Fft<double> m_planes, m_lines;
};

}  // namespace miniapp::dft
