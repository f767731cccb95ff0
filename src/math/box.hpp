#pragma once

#include <cmath>
#include <type_traits>

#include "miniapp/geometry.hpp"

namespace miniapp {

/// `validate_box` throws InputError unless the rows describe a Box.
void validate_box(const Cell& box);

struct RoundToNearest {
  template <class T>
  constexpr T operator()(T x) const {
    return std::round(x);
  }
};

/// The periodic box of molecular dynamics is lower triangular, with a row of zeros for each direction
/// that is not periodic.
template <class Real>
struct Box {
  Real row[3][3] = {};
  Real inverse_diagonal[3] = {};  ///< It is zero along a direction that is not periodic.

  explicit Box(const Cell& cell) {
    for (int k = 0; k < 3; ++k) {
      for (int a = 0; a < 3; ++a) row[k][a] = static_cast<Real>(cell[k][a]);
      if (cell[k][k] != 0) inverse_diagonal[k] = static_cast<Real>(1 / cell[k][k]);
    }
  }

  /// The displacement loses whole box vectors to become its minimum image. The result counts how many of
  /// each. Components that are SIMD registers need a `round` of their own.
  template <class Vector, class Round = RoundToNearest>
  [[gnu::always_inline]] constexpr auto to_minimum_image(Vector& d, const Round& round = {}) const {
    using T = std::remove_cvref_t<decltype(d[0])>;
    std::array<T, 3> taken{};
    for (int k = 2; k >= 0; --k) {
      taken[k] = round(d[k] * T(inverse_diagonal[k]));
      for (int a = 0; a <= k; ++a) d[a] = d[a] - taken[k] * T(row[k][a]);
    }
    return taken;
  }
};

}  // namespace miniapp
