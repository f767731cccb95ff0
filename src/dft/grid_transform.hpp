#pragma once

#include "backends/fft.hpp"
#include "comm/transpose.hpp"
#include "dft/slab.hpp"
#include "math/wave_shares.hpp"

namespace miniapp::dft {

/// The transform converts between a real field and its Fourier coefficients on a sphere: f(r) is the sum of
/// f(G) exp(i G . r). Each rank transforms its own planes and its own sticks, with an all-to-all between the
/// two.
class GridTransform {
  template <class T>
  using Rows = Unmanaged<T**>;

 public:
  /// The waves are real, and are the rank's share among the slab's ranks.
  GridTransform(const Slab& slab, const PlaneWaves& waves, const Sphere& sphere)
      : m_space(slab.space()),
        m_grid(slab.grid),
        m_own_planes(static_cast<int>(slab.planes().size())),
        m_first_planes(first_of_shares(slab.context.communicator, m_grid[0])),
        m_transpose(slab.context, owners_of_sticks(waves)),
        // A library cannot plan an empty batch.
        m_half_planes(zeros<Complex**>(m_space, "miniapp::dft::half_planes", std::max(m_own_planes, 1),
                                       m_grid[1] * row())),
        m_sticks{sphere, upload(m_space, "miniapp::dft::stick_of_wave", own_stick_of_each_wave(waves)),
                 zeros<Complex**>(m_space, "miniapp::dft::sticks", m_grid[0],
                                  std::max(m_transpose.own_columns(), 1))},
        m_packed(slab.context.communicator.size == 1
                     ? flat(m_sticks.values)
                     : allocate<Complex*>(m_space, "miniapp::dft::packed_sticks",
                                          m_own_planes * m_transpose.packed_columns())),
        m_plane_fft(
            m_space,
            {{m_grid[1], m_grid[2]}, m_half_planes.extent_int(0), 1, m_half_planes.extent_int(1), true},
            flat(m_half_planes)),
        m_stick_fft(m_space, {{m_grid[0]}, m_sticks.values.extent_int(1), m_sticks.values.extent_int(1), 1},
                    flat(m_sticks.values)) {
    std::vector<int> sources(m_half_planes.extent(1), int{outside});
    for (int n = 0; const PlaneWaves::Stick& stick : waves.sticks()) {
      if (stick.g2 == 0) sources[wrap(-stick.g1, m_grid[1]) * std::size_t(row())] = ~n;
      sources[wrap(stick.g1, m_grid[1]) * row() + stick.g2] = n++;
    }
    m_sources = upload(m_space, "miniapp::dft::stick_of_column", sources);
  }

  /// `forward` calls use(g, coefficient) for each wave.
  template <class Use>
  void forward(const View<const double*>& field, const Use& use) const {
    copy_rows(Rows<const double>(field.data(), lines(), m_grid[2]), padded_rows());
    m_plane_fft.forward(flat(m_half_planes));
    pack_planes();
    m_transpose.to_columns(m_first_planes, m_packed, flat(m_sticks.values));
    m_stick_fft.forward(flat(m_sticks.values));
    const double scale = 1 / static_cast<double>(point_count(m_grid));
    const Sticks sticks = m_sticks;
    Kokkos::parallel_for(
        "miniapp::dft::to_sphere", RangePolicy(m_space, 0, sticks.sphere.size()),
        KOKKOS_LAMBDA(int g) { use(g, scale * sticks.at(g, 1)); });
  }

  /// `backward` takes each wave's coefficient from source(g).
  template <class Source>
  void backward(const Source& source, const View<double*>& field) const {
    const Sticks sticks = m_sticks;
    Kokkos::deep_copy(m_space, sticks.values, Complex());
    Kokkos::parallel_for(
        "miniapp::dft::from_sphere", RangePolicy(m_space, 0, sticks.sphere.size()), KOKKOS_LAMBDA(int g) {
          const Complex coefficient = source(g);
          if (sticks.sphere.miller(g)[1] == 0 && sticks.sphere.miller(g)[2] == 0)
            sticks.at(g, -1) = conj(coefficient);
          sticks.at(g, 1) = coefficient;
        });
    m_stick_fft.backward(flat(sticks.values));
    m_transpose.to_rows(m_first_planes, flat(sticks.values), m_packed);
    unpack_planes();
    m_plane_fft.backward(flat(m_half_planes));
    copy_rows(padded_rows(), Rows<double>(field.data(), lines(), m_grid[2]));
  }

  // What follows is public only because kernels use it.

  struct Sticks {
    Sphere sphere;
    View<int*> of_wave;
    View<Complex**> values;  ///< [index along axis 0][own stick]

    /// The result is the place of G in its stick for a `sign` of 1, or of its mirror image for -1.
    KOKKOS_INLINE_FUNCTION Complex& at(int g, int sign) const {
      return values(wrap(sign * sphere.miller(g)[0], values.extent_int(0)), of_wave(g));
    }
  };

  void copy_rows(const Rows<const double>& from, const Rows<double>& to) const {
    for_each_in_rows(
        "miniapp::dft::copy_rows", m_space, lines(), m_grid[2],
        KOKKOS_LAMBDA(std::int64_t row, int k) { to(row, k) = from(row, k); });
  }

  void pack_planes() const {
    const auto planes = m_half_planes;
    const auto packed = m_packed;
    const auto sources = m_sources;
    const auto at = m_transpose.packed(m_own_planes);
    for_each_in_rows(
        "miniapp::dft::pack_planes", m_space, m_own_planes, planes.extent_int(1),
        KOKKOS_LAMBDA(std::int64_t i, int column) {
          if (sources(column) >= 0) packed(at(i, sources(column))) = planes(i, column);
        });
  }

  void unpack_planes() const {
    const auto planes = m_half_planes;
    const auto packed = m_packed;
    const auto sources = m_sources;
    const auto at = m_transpose.packed(m_own_planes);
    for_each_in_rows(
        "miniapp::dft::unpack_planes", m_space, m_own_planes, planes.extent_int(1),
        KOKKOS_LAMBDA(std::int64_t i, int column) {
          const int source = sources(column);
          planes(i, column) = source == outside
                                  ? Complex()
                                  : (source >= 0 ? packed(at(i, source)) : conj(packed(at(i, ~source))));
        });
  }

 private:
  static constexpr int outside = std::numeric_limits<int>::min();

  int row() const { return m_grid[2] / 2 + 1; }
  std::int64_t lines() const { return std::int64_t{m_own_planes} * m_grid[1]; }
  Rows<double> padded_rows() const {
    return Rows<double>(reinterpret_cast<double*>(m_half_planes.data()), lines(), 2 * row());
  }

  ExecutionSpace m_space;
  GridShape m_grid;
  int m_own_planes;
  std::vector<std::int64_t> m_first_planes;
  Transpose m_transpose;
  View<Complex**> m_half_planes;  ///< A real transform keeps half of a plane's waves.
  Sticks m_sticks;
  View<Complex*> m_packed;
  /// Each column of a half plane has a stick n, or ~n for that stick's conjugate, or is `outside`.
  View<int*> m_sources;
  backend::Fft<double> m_plane_fft, m_stick_fft;
};

}  // namespace miniapp::dft
