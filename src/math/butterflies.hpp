#pragma once

// These short discrete Fourier transforms stay in registers, for kernels that fuse transforms with other
// work. Complex is Kokkos::complex, or a type like it that holds a SIMD register of complex numbers.

#include <numeric>

#include "backends/unroll.hpp"
#include "core/kernel.hpp"

namespace miniapp {

/// The result is cos(2 pi k / n - quarters pi / 2), which the compiler can evaluate.
constexpr double twiddle_cosine(int k, int n, int quarters = 0) {
  const int fourths = wrap(4 * k - quarters * n, 4 * n);  // A full turn is 4 n of these units of angle.
  const int folded = fourths > 2 * n ? 4 * n - fourths : fourths;
  // The series would miss a half by its last place.
  if (3 * folded == 2 * n || 3 * folded == 4 * n) return folded < n ? 0.5 : -0.5;
  const double x = pi / 2 * (n - folded) / n;  // The cosine is sin(x), with |x| <= pi / 2.
  constexpr int taylor_degree = 27;
  double sum = 1;
  for (int term = taylor_degree; term > 1; term -= 2) sum = 1 - sum * x * x / (term * (term - 1));
  return x * sum;
}
constexpr double twiddle_sine(int k, int n) { return twiddle_cosine(k, n, 1); }

/// Negative zero is the one zero that the compiler may drop from a sum.
template <class Complex>
KOKKOS_FORCEINLINE_FUNCTION Complex neutral_zero() {
  constexpr typename Complex::value_type zero = -0.0;
  return {zero, zero};
}

/// The result is z times i for a positive Sign, and otherwise z times -i.
template <int Sign, class Complex>
KOKKOS_FORCEINLINE_FUNCTION Complex times_i(const Complex& z) {
  return Sign > 0 ? Complex{-z.imag(), z.real()} : Complex{z.imag(), -z.real()};
}

/// The result is z times exp(2 pi i K / N).
template <int K, int N, class Complex>
KOKKOS_FORCEINLINE_FUNCTION Complex twiddled(const Complex& z) {
  using Real = typename Complex::value_type;
  if constexpr (K == 0) {
    return z;
  } else if constexpr (4 * K == N || 4 * K == -N) {
    return times_i<K>(z);
  } else {
    constexpr auto c = static_cast<Real>(twiddle_cosine(K, N));
    constexpr auto s = static_cast<Real>(twiddle_sine(K, N));
    return z * Kokkos::complex<Real>(c, s);
  }
}

/// The transform replaces v: v_k = sum_j v_j exp(Sign 2 pi i j k / N). If any part of it were called and not
/// inlined, v would leave the registers.
template <int Sign, int N, class Complex>
KOKKOS_FORCEINLINE_FUNCTION void small_dft(Complex (&v)[N]) {
  using Real = typename Complex::value_type;
  constexpr int p = N % 4 == 0 && N > 4 ? 4 : (N % 2 == 0 ? 2 : (N % 3 == 0 ? 3 : N));
  constexpr int q = N / p;
  if constexpr (N == 2) {
    const Complex difference = v[0] - v[1];
    v[0] = v[0] + v[1];
    v[1] = difference;
  } else if constexpr (q == 1) {  // N is an odd prime, so each j pairs with N - j.
    Complex sums[N / 2];
    Complex differences[N / 2];
    const Complex first = v[0];
    for (int j = 1; j <= N / 2; ++j) {
      sums[j - 1] = v[j] + v[N - j];
      v[0] = v[0] + sums[j - 1];
      differences[j - 1] = times_i<Sign>(v[j] - v[N - j]);
    }
    static_for<N / 2 + 1, 1>([&](auto output) __attribute__((always_inline)) {
      constexpr int k = decltype(output)::value;
      Complex even = first;
      Complex odd = neutral_zero<Complex>();
      static_for<N / 2 + 1, 1>([&](auto j) __attribute__((always_inline)) {
        constexpr auto c = static_cast<Real>(twiddle_cosine(decltype(j)::value * k, N));
        constexpr auto s = static_cast<Real>(twiddle_sine(decltype(j)::value * k, N));
        even = even + sums[decltype(j)::value - 1] * c;
        odd = odd + differences[decltype(j)::value - 1] * s;
      });
      v[k] = even + odd;
      v[N - k] = even - odd;
    });
  } else {
    // There are q transforms of length p, then p of length q. Coprime factors need no twiddles.
    constexpr bool coprime = std::gcd(p, q) == 1;
    Complex middle[p][q];
    static_for<q>([&](auto column) __attribute__((always_inline)) {
      constexpr int j = decltype(column)::value;
      Complex part[p];
      MINIAPP_UNROLL
      for (int a = 0; a < p; ++a) part[a] = v[coprime ? (a * q + j * p) % N : a * q + j];
      small_dft<Sign>(part);
      static_for<p>([&](auto row) __attribute__((always_inline)) {
        constexpr int k = decltype(row)::value;
        middle[k][j] = twiddled<coprime ? 0 : Sign * j * k, N>(part[k]);
      });
    });
    static_for<p>([&](auto row)
                      __attribute__((always_inline)) { small_dft<Sign>(middle[decltype(row)::value]); });
    MINIAPP_UNROLL
    for (int k = 0; k < N; ++k) v[k] = middle[k % p][coprime ? k % q : k / p];
  }
}

}  // namespace miniapp
