#pragma once

#include "core/kernel.hpp"

namespace miniapp {

/// A dual number carries its derivatives in N variables through arithmetic.
template <int N>
struct Dual {
  double value = 0;
  double slope[N] = {};

  Dual() = default;
  KOKKOS_FORCEINLINE_FUNCTION Dual(double constant) : value(constant) {}
  KOKKOS_FORCEINLINE_FUNCTION Dual(double at, int variable) : value(at) { slope[variable] = 1; }

  /// The chain rule gives a function of this number from that function's value and derivative.
  KOKKOS_FORCEINLINE_FUNCTION Dual chain(double result, double derivative) const {
    Dual out(result);
    for (int n = 0; n < N; ++n) out.slope[n] = derivative * slope[n];
    return out;
  }

  friend KOKKOS_FORCEINLINE_FUNCTION Dual operator+(Dual a, const Dual& b) {
    a.value += b.value;
    for (int n = 0; n < N; ++n) a.slope[n] += b.slope[n];
    return a;
  }
  friend KOKKOS_FORCEINLINE_FUNCTION Dual operator*(double a, const Dual& b) {
    return b.chain(a * b.value, a);
  }
  friend KOKKOS_FORCEINLINE_FUNCTION Dual operator-(const Dual& a, const Dual& b) { return a + -1.0 * b; }
  friend KOKKOS_FORCEINLINE_FUNCTION Dual operator*(const Dual& a, const Dual& b) {
    return a.chain(a.value * b.value, b.value) + b.chain(0, a.value);
  }
  friend KOKKOS_FORCEINLINE_FUNCTION Dual operator/(const Dual& a, const Dual& b) {
    const double inverse = 1 / b.value;
    return a * b.chain(inverse, -inverse * inverse);
  }

  friend KOKKOS_FORCEINLINE_FUNCTION Dual square_root(const Dual& a) {
    const double root = Kokkos::sqrt(a.value);
    return a.chain(root, 0.5 / root);
  }
  friend KOKKOS_FORCEINLINE_FUNCTION Dual cube_root(const Dual& a) {
    const double root = Kokkos::cbrt(a.value);
    return a.chain(root, root / (3 * a.value));
  }
  friend KOKKOS_FORCEINLINE_FUNCTION Dual logarithm(const Dual& a) {
    return a.chain(Kokkos::log(a.value), 1 / a.value);
  }
  friend KOKKOS_FORCEINLINE_FUNCTION Dual exponential(const Dual& a) {
    const double power = Kokkos::exp(a.value);
    return a.chain(power, power);
  }
};

}  // namespace miniapp
