#pragma once

// The real solid harmonics |d|^l Y_lm(d/|d|) for l up to 3 have ABACUS's order (m = 0, +1, -1, +2, ...) and
// signs. Each is a short polynomial, which the compiler differentiates.

#include "core/kernel.hpp"

namespace miniapp {

/// A monomial is a factor times powers of the coordinates.
struct Monomial {
  double factor;
  int x, y, z;

  constexpr Monomial derivative(int axis) const {
    if (axis == 0) return {factor * x, x - 1, y, z};
    if (axis == 1) return {factor * y, x, y - 1, z};
    return axis == 2 ? Monomial{factor * z, x, y, z - 1} : *this;
  }
};

/// Harmonic l^2 + m has at most three terms. The result is one of them, differentiated along two axes (-1 for
/// none).
constexpr Monomial harmonic_term(int lm, int term, int axis, int second_axis) {
  constexpr double s = 0.28209479177387814;   // sqrt(1 / 4 pi)
  constexpr double p = 0.4886025119029199;    // sqrt(3 / 4 pi)
  constexpr double d0 = 0.31539156525252005;  // sqrt(5 / 16 pi)
  constexpr double d1 = 1.0925484305920792;   // sqrt(15 / 4 pi)
  constexpr double f0 = 0.3731763325901154;   // sqrt(7 / 16 pi)
  constexpr double f1 = 0.4570457994644658;   // sqrt(21 / 32 pi)
  constexpr double f2 = 1.445305721320277;    // sqrt(105 / 16 pi)
  constexpr double f3 = 0.5900435899266435;   // sqrt(35 / 32 pi)
  // The table spells out its empty terms, because GCC 13 crashes on a partly initialised one.
  constexpr Monomial none{0, 0, 0, 0};
  const Monomial terms[16][3] = {
      {{s, 0, 0, 0}, none, none},
      {{p, 0, 0, 1}, none, none},
      {{-p, 1, 0, 0}, none, none},
      {{-p, 0, 1, 0}, none, none},
      {{2 * d0, 0, 0, 2}, {-d0, 2, 0, 0}, {-d0, 0, 2, 0}},
      {{-d1, 1, 0, 1}, none, none},
      {{-d1, 0, 1, 1}, none, none},
      {{d1 / 2, 2, 0, 0}, {-d1 / 2, 0, 2, 0}, none},
      {{d1, 1, 1, 0}, none, none},
      {{2 * f0, 0, 0, 3}, {-3 * f0, 2, 0, 1}, {-3 * f0, 0, 2, 1}},
      {{-4 * f1, 1, 0, 2}, {f1, 3, 0, 0}, {f1, 1, 2, 0}},
      {{-4 * f1, 0, 1, 2}, {f1, 2, 1, 0}, {f1, 0, 3, 0}},
      {{f2, 2, 0, 1}, {-f2, 0, 2, 1}, none},
      {{2 * f2, 1, 1, 1}, none, none},
      {{-f3, 3, 0, 0}, {3 * f3, 1, 2, 0}, none},
      {{-3 * f3, 2, 1, 0}, {f3, 0, 3, 0}, none},
  };
  return terms[lm][term].derivative(axis).derivative(second_axis);
}

/// The result is harmonic LM at d, or its derivative along one or two axes.
template <int LM, int Axis = -1, int SecondAxis = -1, class T>
KOKKOS_FORCEINLINE_FUNCTION T solid_harmonic(const T (&d)[3]) {
  T sum(-0.0);  // Negative zero is the one zero that the compiler may drop from a sum.
  static_for<3>([&](auto term) {
    constexpr Monomial monomial = harmonic_term(LM, decltype(term)::value, Axis, SecondAxis);
    if constexpr (monomial.factor != 0) {
      T product(monomial.factor);
      for (int n = 0; n < monomial.x; ++n) product = product * d[0];
      for (int n = 0; n < monomial.y; ++n) product = product * d[1];
      for (int n = 0; n < monomial.z; ++n) product = product * d[2];
      sum = sum + product;
    }
  });
  return sum;
}

}  // namespace miniapp
