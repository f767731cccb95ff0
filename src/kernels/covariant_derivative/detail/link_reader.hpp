#pragma once

// A hop gets its links through one of these readers.

#include "core/pack.hpp"
#include "kernels/covariant_derivative/detail/link.hpp"

namespace miniapp::gauge {

/// It rebuilds each link by itself.
template <class T>
struct SingleLinks {
  KOKKOS_FORCEINLINE_FUNCTION Link<RealOf<T>> operator()(const std::byte* field, std::uint32_t site,
                                                         int reals) {
    return load_link<T>(field, site, reals);
  }
  KOKKOS_FORCEINLINE_FUNCTION static Link<RealOf<T>> unit() { return Link<RealOf<T>>::unit(); }
};

/// A CPU thread that walks along a row rebuilds a tile of links at once, with one in each SIMD lane.
template <class T>
class TiledLinks {
  using Real = RealOf<T>;
  static constexpr int width = link_tile<T>;

 public:
  TiledLinks() {}  // NOLINT(modernize-use-equals-default): that would let the reals be zeroed for each row

  /// A link stays in its tile, from which each real goes straight to every lane of a register.
  struct InTile {
    const Real* reals;
    [[gnu::always_inline]] Element<Real> operator()(int row, int column) const {
      return {reals[2 * (3 * row + column) * width], reals[(2 * (3 * row + column) + 1) * width]};
    }
  };

  [[gnu::always_inline]] InTile operator()(const std::byte* field, std::uint32_t site, int reals) {
    if (!is_fixed<T> && reals == full_form)
      return {reinterpret_cast<const Real*>(field) + std::size_t{site / width} * width * full_form +
              site % width};
    if (site / width != m_tile) {
      m_tile = site / width;
      if (reals == full_form) rebuild<full_form>(field);
      if (reals == two_row_form) rebuild<two_row_form>(field);
      if (reals == minimal_form) rebuild<minimal_form>(field);
    }
    return {m_reals[0] + site % width};
  }

  static InTile unit() {
    static constexpr auto reals = [] {
      std::array<Real, std::size_t{full_form} * width> tile_of_one{};
      for (int row = 0; row < 3; ++row) tile_of_one[2 * (3 * row + row) * width] = 1;
      return tile_of_one;
    }();
    return {reals.data()};
  }

 private:
  template <int Reals>
  [[gnu::noinline, gnu::flatten]] void rebuild(const std::byte* field) {
    const std::byte* const start = field + std::size_t{m_tile} * width * sizeof(LinkRecord<T, Reals>);
    const Real* stored = reinterpret_cast<const Real*>(start);
    if constexpr (is_fixed<T>) {
      const auto* words = reinterpret_cast<const std::uint32_t*>(start);
      for (int i = 0; i < Reals; i += 2) {
        for (int lane = 0; lane < width; ++lane)
          Fixed::unpack(words[i / 2 * width + lane], Fixed::link_unit, m_reals[i][lane],
                        m_reals[i + 1][lane]);
      }
      stored = m_reals[0];
    }
    Pack<Real> reals[Reals];
    for (int i = 0; i < Reals; ++i) reals[i] = load<Pack<Real>>(stored + i * width);
    const Link<Pack<Real>> links = rebuilt<T>(reals);
    MINIAPP_UNROLL
    for (int i = 0; i < 9; ++i) {
      store(links.at[i / 3][i % 3].re, m_reals[2 * i]);
      store(links.at[i / 3][i % 3].im, m_reals[2 * i + 1]);
    }
  }

  alignas(Pack<Real>) Real m_reals[full_form][width];
  std::uint32_t m_tile = ~0U;
};

template <class T>
using LinkReader = std::conditional_t<on_host, TiledLinks<T>, SingleLinks<T>>;

}  // namespace miniapp::gauge
