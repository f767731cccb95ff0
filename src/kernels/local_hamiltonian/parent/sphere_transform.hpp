#pragma once

#include "backends/fft.hpp"
#include "comm/transpose.hpp"
#include "kernels/local_hamiltonian/detail/engine.hpp"
#include "math/wave_shares.hpp"

namespace miniapp::local {

/// SpFFT transforms one band between its sphere and the grid in this way. It does lines along the first axis
/// for the columns ("sticks") that the sphere touches, then whole planes. Several ranks divide the sticks and
/// the planes, with an all-to-all between the two. Each transform ends with the host waiting.
template <class Real>
class SphereTransform {
 public:
  using Complex = Kokkos::complex<Real>;

  SphereTransform(const Context& context, const PlaneWaves& waves)
      : m_space(context.space),
        m_grid(waves.grid()),
        m_real(waves.real()),
        m_row(m_real ? m_grid[2] / 2 + 1 : m_grid[2]),
        m_planes(static_cast<int>(context.communicator.share(m_grid[0]).size())),
        m_first_planes(first_of_shares(context.communicator, m_grid[0])),
        m_transpose(context, owners_of_sticks(waves)) {
    std::vector<int> columns;
    for (const PlaneWaves::Stick& stick : waves.sticks())
      columns.push_back(wrap(stick.g1, m_grid[1]) * m_row + wrap(stick.g2, m_grid[2]));
    const std::vector<int> sticks = own_stick_of_each_wave(waves);
    std::vector<std::int64_t> places;
    for (int g = 0; g < waves.size(); ++g)
      places.push_back(std::int64_t{sticks[g]} * m_grid[0] + wrap(waves.miller()[g][0], m_grid[0]));
    if (const int origin = find_wave(waves, {}); m_real && origin >= 0) m_central_stick = sticks[origin];
    m_places = upload(m_space, "miniapp::local_hamiltonian::places", places);
    m_columns = upload(m_space, "miniapp::local_hamiltonian::columns", columns);

    // A library cannot plan an empty batch.
    const int own_sticks = std::max(m_transpose.own_columns(), 1), planes = std::max(m_planes, 1);
    m_sticks = allocate<Complex**>(m_space, "miniapp::local_hamiltonian::sticks", own_sticks, m_grid[0]);
    m_on_grid =
        allocate<Complex**>(m_space, "miniapp::local_hamiltonian::on_grid", planes, m_grid[1] * m_row);
    m_stick_fft.emplace(m_space, backend::FftLayout{{m_grid[0]}, own_sticks, 1, m_grid[0]}, flat(m_sticks));
    m_plane_fft.emplace(
        m_space, backend::FftLayout{{m_grid[1], m_grid[2]}, planes, 1, m_on_grid.extent_int(1), m_real},
        flat(m_on_grid));
    m_divided = context.communicator.size > 1;
    if (!m_divided) return;
    m_sent = allocate<Complex*>(m_space, "miniapp::local_hamiltonian::sticks_by_plane", m_sticks.size());
    m_packed =
        allocate<Complex*>(m_space, "miniapp::local_hamiltonian::packed_sticks", m_planes * columns.size());
  }

  /// The result is the band on the rank's planes. A real band's rows are padded to `row()` complex numbers.
  View<Complex*> on_grid() const { return View<Complex*>(m_on_grid.data(), m_planes * m_on_grid.extent(1)); }
  int row() const { return m_row; }
  int planes() const { return m_planes; }

  void backward(const Unmanaged<const Complex*>& band) const {
    const auto sticks = m_sticks;
    const auto on_grid = m_on_grid;
    const auto places = m_places;
    const int n0 = m_grid[0], n1 = m_grid[1], row = m_row, central = m_central_stick;

    Kokkos::deep_copy(m_space, sticks, Complex(0));
    Kokkos::parallel_for(
        "miniapp::local_hamiltonian::parent::to_sticks", RangePolicy(m_space, 0, places.size()),
        KOKKOS_LAMBDA(std::int64_t g) { sticks.data()[places(g)] = band[g]; });
    if (central >= 0) {
      Kokkos::parallel_for(
          "miniapp::local_hamiltonian::parent::mirror_stick", RangePolicy(m_space, 1, (n0 + 1) / 2),
          KOKKOS_LAMBDA(std::int64_t i) { sticks(central, n0 - i) = Kokkos::conj(sticks(central, i)); });
    }
    m_stick_fft->backward(flat(sticks));
    if (m_divided) {
      copy_sticks<true>();
      m_transpose.to_rows(m_first_planes, m_sent, m_packed);
    }
    Kokkos::deep_copy(m_space, on_grid, Complex(0));
    copy_planes<true>();
    if (m_real) {
      for_each_in_rows(
          "miniapp::local_hamiltonian::parent::mirror_plane", m_space, m_planes, (n1 + 1) / 2,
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
    const auto places = m_places;
    const auto scale = static_cast<Real>(1.0 / static_cast<double>(point_count(m_grid)));

    m_plane_fft->forward(flat(m_on_grid));
    copy_planes<false>();
    if (m_divided) {
      m_transpose.to_columns(m_first_planes, m_packed, m_sent);
      copy_sticks<false>();
    }
    m_stick_fft->forward(flat(sticks));
    Kokkos::parallel_for(
        "miniapp::local_hamiltonian::parent::from_sticks", RangePolicy(m_space, 0, places.size()),
        KOKKOS_LAMBDA(std::int64_t g) { band[g] = scale * sticks.data()[places(g)]; });
    m_space.fence("miniapp::local_hamiltonian::parent::forward");
  }

  // The kernels below are public because a device compiler may allow no lambdas in private functions.

  /// The kernel copies between the rank's sticks and the buffer in which they travel.
  template <bool Backward>
  void copy_sticks() const {
    const auto sticks = m_sticks;
    const auto sent = m_sent;
    const int count = m_transpose.own_columns();
    for_each_in_rows(
        "miniapp::local_hamiltonian::parent::pack", m_space, m_grid[0], count,
        KOKKOS_LAMBDA(std::int64_t i, int stick) {
          copy(Backward, sticks(stick, i), sent(i * count + stick));
        });
  }

  /// The kernel copies between every stick and the rank's planes.
  template <bool Backward>
  void copy_planes() const {
    const auto sticks = m_sticks;
    const auto on_grid = m_on_grid;
    const auto packed = m_packed;
    const auto columns = m_columns;
    const auto at = m_transpose.packed(m_planes);
    const bool divided = m_divided;
    for_each_in_rows(
        Backward ? "miniapp::local_hamiltonian::parent::to_planes"
                 : "miniapp::local_hamiltonian::parent::from_planes",
        m_space, m_planes, columns.extent_int(0), KOKKOS_LAMBDA(std::int64_t i, int stick) {
          copy(Backward, divided ? packed(at(i, stick)) : sticks(stick, i), on_grid(i, columns(stick)));
        });
  }

  KOKKOS_FORCEINLINE_FUNCTION static void copy(bool rightwards, Complex& left, Complex& right) {
    (rightwards ? right : left) = rightwards ? left : right;
  }

 private:
  ExecutionSpace m_space;
  GridShape m_grid;
  bool m_real;
  bool m_divided = false;
  int m_row;
  int m_planes;
  int m_central_stick = -1;  ///< Only a real band's owner of G = 0 has one.
  std::vector<std::int64_t> m_first_planes;
  Transpose m_transpose;
  View<std::int64_t*> m_places;  ///< Each plane wave has a place in the sticks.
  View<int*> m_columns;          ///< Each stick has a column in a plane.
  View<Complex**> m_sticks;
  View<Complex*> m_sent, m_packed;
  View<Complex**> m_on_grid;
  std::optional<backend::Fft<Real>> m_stick_fft;
  std::optional<backend::Fft<Real>> m_plane_fft;
};

}  // namespace miniapp::local
