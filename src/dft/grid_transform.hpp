#pragma once

#include "backends/fft.hpp"
#include "dft/sphere.hpp"

namespace miniapp::dft {

/// A real transform keeps half of a grid's waves, and the sphere lies within that half.
struct HalfGrid {
  Sphere sphere;
  View<Complex***> values;

  /// The result is the coefficient of G for a `sign` of 1, or of -G for -1.
  KOKKOS_INLINE_FUNCTION Complex& at(int g, int sign) const {
    const PlaneWaves::Miller& m = sphere.miller(g);
    return values(wrap(sign * m[0], values.extent_int(0)), wrap(sign * m[1], values.extent_int(1)), m[2]);
  }
};

/// The transform converts between a real field and its Fourier coefficients on a sphere: f(r) is the sum of
/// f(G) exp(i G . r).
class GridTransform {
  template <class T>
  using Rows = Unmanaged<T**>;

 public:
  GridTransform(const ExecutionSpace& space, GridShape grid, const Sphere& sphere)
      : m_space(space),
        m_grid(grid),
        m_half_grid{sphere, allocate<Complex***>(space, "miniapp::dft::half_grid", grid[0], grid[1],
                                                 grid[2] / 2 + 1)},
        m_planes(space, {{grid[1], grid[2]}, grid[0], 1, plane(), true}, flat(m_half_grid.values)),
        m_lines(space, {{grid[0]}, plane(), plane(), 1}, flat(m_half_grid.values)) {}

  /// `forward` calls use(g, coefficient) for each wave.
  template <class Use>
  void forward(const View<const double*>& field, const Use& use) const {
    copy_rows(Rows<const double>(field.data(), lines(), m_grid[2]), padded_rows());
    m_planes.forward(flat(m_half_grid.values));
    m_lines.forward(flat(m_half_grid.values));
    const double scale = 1 / static_cast<double>(point_count(m_grid));
    const HalfGrid half_grid = m_half_grid;
    Kokkos::parallel_for(
        "miniapp::dft::to_sphere", RangePolicy(m_space, 0, m_half_grid.sphere.size()),
        KOKKOS_LAMBDA(int g) { use(g, scale * half_grid.at(g, 1)); });
  }

  /// `backward` takes each wave's coefficient from source(g).
  template <class Source>
  void backward(const Source& source, const View<double*>& field) const {
    const HalfGrid half_grid = m_half_grid;
    Kokkos::deep_copy(m_space, half_grid.values, Complex());
    Kokkos::parallel_for(
        "miniapp::dft::from_sphere", RangePolicy(m_space, 0, half_grid.sphere.size()), KOKKOS_LAMBDA(int g) {
          const Complex coefficient = source(g);
          if (half_grid.sphere.miller(g)[2] == 0) half_grid.at(g, -1) = conj(coefficient);
          half_grid.at(g, 1) = coefficient;
        });
    m_lines.backward(flat(m_half_grid.values));
    m_planes.backward(flat(m_half_grid.values));
    copy_rows(padded_rows(), Rows<double>(field.data(), lines(), m_grid[2]));
  }

  void copy_rows(const Rows<const double>& from, const Rows<double>& to) const {
    for_each_in_rows(
        "miniapp::dft::copy_rows", m_space, lines(), m_grid[2],
        KOKKOS_LAMBDA(std::int64_t row, int k) { to(row, k) = from(row, k); });
  }

 private:
  int row() const { return m_grid[2] / 2 + 1; }
  std::int64_t plane() const { return std::int64_t{m_grid[1]} * row(); }
  std::int64_t lines() const { return std::int64_t{m_grid[0]} * m_grid[1]; }
  Rows<double> padded_rows() const {
    return Rows<double>(reinterpret_cast<double*>(m_half_grid.values.data()), lines(), 2 * row());
  }

  ExecutionSpace m_space;
  GridShape m_grid;
  HalfGrid m_half_grid;
  backend::Fft<double> m_planes, m_lines;
};

}  // namespace miniapp::dft
