#pragma once

// The real solid harmonics |d|^l Y_lm(d/|d|) for l up to 4 have ABACUS's order (m = 0, +1, -1, +2, ...) and
// signs. Each is a short polynomial, which the compiler differentiates.

#include <initializer_list>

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

/// The result is one term of harmonic l^2 + m, differentiated along two axes (-1 for none). It is zero past
/// the last term.
constexpr Monomial harmonic_term(int lm, int term, int axis, int second_axis) {
  constexpr double s = 0.28209479177387814;   // sqrt(1 / 4 pi)
  constexpr double p = 0.4886025119029199;    // sqrt(3 / 4 pi)
  constexpr double d0 = 0.31539156525252005;  // sqrt(5 / 16 pi)
  constexpr double d1 = 1.0925484305920792;   // sqrt(15 / 4 pi)
  constexpr double f0 = 0.3731763325901154;   // sqrt(7 / 16 pi)
  constexpr double f1 = 0.4570457994644658;   // sqrt(21 / 32 pi)
  constexpr double f2 = 1.445305721320277;    // sqrt(105 / 16 pi)
  constexpr double f3 = 0.5900435899266435;   // sqrt(35 / 32 pi)
  constexpr double g0 = 0.10578554691520431;  // sqrt(9 / 256 pi)
  constexpr double g1 = 0.6690465435572892;   // sqrt(45 / 32 pi)
  constexpr double g2 = 0.47308734787878004;  // sqrt(45 / 64 pi)
  constexpr double g3 = 1.7701307697799307;   // sqrt(315 / 32 pi)
  constexpr double g4 = 0.6258357354491761;   // sqrt(315 / 256 pi)
  const std::initializer_list<Monomial> harmonics[] = {
      {{s, 0, 0, 0}},
      {{p, 0, 0, 1}},
      {{-p, 1, 0, 0}},
      {{-p, 0, 1, 0}},
      {{2 * d0, 0, 0, 2}, {-d0, 2, 0, 0}, {-d0, 0, 2, 0}},
      {{-d1, 1, 0, 1}},
      {{-d1, 0, 1, 1}},
      {{d1 / 2, 2, 0, 0}, {-d1 / 2, 0, 2, 0}},
      {{d1, 1, 1, 0}},
      {{2 * f0, 0, 0, 3}, {-3 * f0, 2, 0, 1}, {-3 * f0, 0, 2, 1}},
      {{-4 * f1, 1, 0, 2}, {f1, 3, 0, 0}, {f1, 1, 2, 0}},
      {{-4 * f1, 0, 1, 2}, {f1, 2, 1, 0}, {f1, 0, 3, 0}},
      {{f2, 2, 0, 1}, {-f2, 0, 2, 1}},
      {{2 * f2, 1, 1, 1}},
      {{-f3, 3, 0, 0}, {3 * f3, 1, 2, 0}},
      {{-3 * f3, 2, 1, 0}, {f3, 0, 3, 0}},
      {{8 * g0, 0, 0, 4},
       {-24 * g0, 2, 0, 2},
       {-24 * g0, 0, 2, 2},
       {3 * g0, 4, 0, 0},
       {6 * g0, 2, 2, 0},
       {3 * g0, 0, 4, 0}},
      {{-4 * g1, 1, 0, 3}, {3 * g1, 3, 0, 1}, {3 * g1, 1, 2, 1}},
      {{-4 * g1, 0, 1, 3}, {3 * g1, 2, 1, 1}, {3 * g1, 0, 3, 1}},
      {{6 * g2, 2, 0, 2}, {-6 * g2, 0, 2, 2}, {-g2, 4, 0, 0}, {g2, 0, 4, 0}},
      {{12 * g2, 1, 1, 2}, {-2 * g2, 3, 1, 0}, {-2 * g2, 1, 3, 0}},
      {{-g3, 3, 0, 1}, {3 * g3, 1, 2, 1}},
      {{-3 * g3, 2, 1, 1}, {g3, 0, 3, 1}},
      {{g4, 4, 0, 0}, {-6 * g4, 2, 2, 0}, {g4, 0, 4, 0}},
      {{4 * g4, 3, 1, 0}, {-4 * g4, 1, 3, 0}},
  };
  if (term >= static_cast<int>(harmonics[lm].size())) return {0, 0, 0, 0};
  return harmonics[lm].begin()[term].derivative(axis).derivative(second_axis);
}

/// The result is harmonic LM at d, or its derivative along one or two axes.
template <int LM, int Axis = -1, int SecondAxis = -1, class T>
KOKKOS_FORCEINLINE_FUNCTION T solid_harmonic(const T (&d)[3]) {
  T sum(-0.0);  // Negative zero is the one zero that the compiler may drop from a sum.
  constexpr int most_terms = LM < 4 * 4 ? 3 : 6;
  static_for<most_terms>([&](auto term) {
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
