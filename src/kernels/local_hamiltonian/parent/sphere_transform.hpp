#pragma once

#include <map>

#include "backends/fft.hpp"
#include "kernels/local_hamiltonian/detail/engine.hpp"

namespace miniapp::local {

/// SpFFT transforms one band between its sphere and the grid in this way. It does lines along the first axis
/// for the columns ("sticks") that the sphere touches, then whole planes. Each transform ends with the host
/// waiting.
template <class Real>
class SphereTransform {
 public:
  using Complex = Kokkos::complex<Real>;

  SphereTransform(const ExecutionSpace& space, const PlaneWaves& waves)
      : m_space(space),
        m_grid(waves.grid()),
        m_real(waves.real()),
        m_row(m_real ? m_grid[2] / 2 + 1 : m_grid[2]) {
    std::map<int, int> stick_of_column;
    std::vector<int> columns;
    std::vector<std::int64_t> places;
    for (const auto& g : waves.miller()) {
      const int column = wrap(g[1], m_grid[1]) * m_row + wrap(g[2], m_grid[2]);
      const auto [found, added] = stick_of_column.emplace(column, columns.size());
      if (added) columns.push_back(column);
      places.push_back(std::int64_t{found->second} * m_grid[0] + wrap(g[0], m_grid[0]));
    }
    if (m_real) m_central_stick = stick_of_column.at(0);
    m_places = upload(space, "miniapp::local_hamiltonian::places", places);
    m_columns = upload(space, "miniapp::local_hamiltonian::columns", columns);
    m_sticks = allocate<Complex**>(space, "miniapp::local_hamiltonian::sticks", columns.size(), m_grid[0]);
    m_on_grid =
        allocate<Complex**>(space, "miniapp::local_hamiltonian::on_grid", m_grid[0], m_grid[1] * m_row);
    m_stick_fft.emplace(space, backend::FftLayout{{m_grid[0]}, std::ssize(columns), 1, m_grid[0]},
                        flat(m_sticks));
    m_plane_fft.emplace(
        space, backend::FftLayout{{m_grid[1], m_grid[2]}, m_grid[0], 1, m_on_grid.extent_int(1), m_real},
        flat(m_on_grid));
  }

  /// The result is the band on the grid. A real band's rows are padded to `row()` complex numbers.
  View<Complex*> on_grid() const { return flat(m_on_grid); }
  int row() const { return m_row; }

  void backward(const Unmanaged<const Complex*>& band) const {
    const auto sticks = m_sticks;
    const auto on_grid = m_on_grid;
    const auto places = m_places;
    const auto columns = m_columns;
    const int n0 = m_grid[0], n1 = m_grid[1], row = m_row, central = m_central_stick;

    Kokkos::deep_copy(m_space, sticks, Complex(0));
    Kokkos::parallel_for(
        "miniapp::local_hamiltonian::parent::to_sticks", RangePolicy(m_space, 0, places.size()),
        KOKKOS_LAMBDA(std::int64_t g) { sticks.data()[places(g)] = band[g]; });
    if (m_real) {
      Kokkos::parallel_for(
          "miniapp::local_hamiltonian::parent::mirror_stick", RangePolicy(m_space, 1, (n0 + 1) / 2),
          KOKKOS_LAMBDA(std::int64_t i) { sticks(central, n0 - i) = Kokkos::conj(sticks(central, i)); });
    }
    m_stick_fft->backward(flat(sticks));
    Kokkos::deep_copy(m_space, on_grid, Complex(0));
    for_each_in_rows(
        "miniapp::local_hamiltonian::parent::to_planes", m_space, n0, columns.extent_int(0),
        KOKKOS_LAMBDA(std::int64_t i, int stick) { on_grid(i, columns(stick)) = sticks(stick, i); });
    if (m_real) {
      for_each_in_rows(
          "miniapp::local_hamiltonian::parent::mirror_plane", m_space, n0, (n1 + 1) / 2,
          KOKKOS_LAMBDA(std::int64_t i, int j) {
            if (j == 0) {
              on_grid(i, 0) = on_grid(i, 0).real();
            } else {
              on_grid(i, (n1 - j) * row) = Kokkos::conj(on_grid(i, j * row));
            }
          });
    }
    m_plane_fft->backward(flat(on_grid));
    m_space.fence("miniapp::local_hamiltonian::parent::backward");
  }

  void forward(const Unmanaged<Complex*>& band) const {
    const auto sticks = m_sticks;
    const auto on_grid = m_on_grid;
    const auto places = m_places;
    const auto columns = m_columns;
    const auto scale = static_cast<Real>(1.0 / static_cast<double>(point_count(m_grid)));

    m_plane_fft->forward(flat(on_grid));
    for_each_in_rows(
        "miniapp::local_hamiltonian::parent::from_planes", m_space, m_grid[0], columns.extent_int(0),
        KOKKOS_LAMBDA(std::int64_t i, int stick) { sticks(stick, i) = on_grid(i, columns(stick)); });
    m_stick_fft->forward(flat(sticks));
    Kokkos::parallel_for(
        "miniapp::local_hamiltonian::parent::from_sticks", RangePolicy(m_space, 0, places.size()),
        KOKKOS_LAMBDA(std::int64_t g) { band[g] = scale * sticks.data()[places(g)]; });
    m_space.fence("miniapp::local_hamiltonian::parent::forward");
  }

 private:
  ExecutionSpace m_space;
  GridShape m_grid;
  bool m_real;
  int m_row;
  int m_central_stick = 0;
  View<std::int64_t*> m_places;  ///< Each plane wave has a place in the sticks.
  View<int*> m_columns;          ///< Each stick has a column in a plane.
  View<Complex**> m_sticks;
  View<Complex**> m_on_grid;
  std::optional<backend::Fft<Real>> m_stick_fft;
  std::optional<backend::Fft<Real>> m_plane_fft;
};

}  // namespace miniapp::local
