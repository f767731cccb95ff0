#pragma once

// A link is an SU(3) matrix, which is stored as 18, 12 or 8 reals.

#include "backends/unroll.hpp"
#include "core/pack.hpp"
#include "kernels/covariant_derivative/detail/spinor.hpp"

namespace miniapp::gauge {

/// A link's form is the number of reals that it stores.
constexpr int full_form = 18, two_row_form = 12, minimal_form = 8;
constexpr int reals_per_row = 6;

/// Unlike in Kokkos::complex, the parts may be SIMD registers.
template <class Real>
struct Element {
  Real re, im;

  KOKKOS_FORCEINLINE_FUNCTION Element operator-() const { return {-re, -im}; }
  KOKKOS_FORCEINLINE_FUNCTION Element operator+(const Element& z) const { return {re + z.re, im + z.im}; }
  KOKKOS_FORCEINLINE_FUNCTION Element operator-(const Element& z) const { return {re - z.re, im - z.im}; }
  KOKKOS_FORCEINLINE_FUNCTION Element operator*(const Real& x) const { return {re * x, im * x}; }
  KOKKOS_FORCEINLINE_FUNCTION Element operator*(const Element& z) const {
    return {re * z.re - im * z.im, re * z.im + im * z.re};
  }
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Element<Real> conj(const Element<Real>& z) {
  return {z.re, -z.im};
}

template <class Real>
struct Link {
  Element<Real> at[3][3] = {};

  KOKKOS_FORCEINLINE_FUNCTION static Link unit() {
    Link link;
    for (int i = 0; i < 3; ++i) link.at[i][i].re = 1;
    return link;
  }

  /// `reals` holds the link's first rows, as [row][column][real, imaginary].
  KOKKOS_FORCEINLINE_FUNCTION static Link from_rows(const Real* reals, int rows = 3) {
    Link link;
    MINIAPP_UNROLL
    for (int i = 0; i < 3 * rows; ++i) link.at[i / 3][i % 3] = {reals[2 * i], reals[2 * i + 1]};
    return link;
  }

  KOKKOS_FORCEINLINE_FUNCTION Element<Real> operator()(int row, int column) const { return at[row][column]; }

  KOKKOS_FORCEINLINE_FUNCTION Link adjoint() const {
    Link link;
    MINIAPP_UNROLL
    for (int i = 0; i < 9; ++i) link.at[i / 3][i % 3] = conj(at[i % 3][i / 3]);
    return link;
  }

  KOKKOS_FORCEINLINE_FUNCTION void rebuild_third_row() {
    MINIAPP_UNROLL
    for (int i = 0; i < 3; ++i) {
      const int j = (i + 1) % 3, k = (i + 2) % 3;
      at[2][i] = conj(at[0][j] * at[1][k] - at[0][k] * at[1][j]);
    }
  }
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real squared(const Element<Real>& z) {
  return z.re * z.re + z.im * z.im;
}

/// The sum gains U in, or U^H in if Adjoint.
template <bool Adjoint, class AnyLink, class Field>
KOKKOS_FORCEINLINE_FUNCTION void add_product(const AnyLink& link, const Field& in, Field& sum) {
  MINIAPP_UNROLL
  for (int element = 0; element < 9; ++element) {
    const int column = element / 3, row = element % 3;
    const auto u = Adjoint ? link(column, row) : link(row, column);
    MINIAPP_UNROLL
    for (int group = 0; group < Field::groups; ++group) {
      const int from = column * Field::groups + group, to = row * Field::groups + group;
      const auto re = sum.re[to] + u.re * in.re[from], im = sum.im[to] + u.re * in.im[from];
      sum.re[to] = Adjoint ? re + u.im * in.im[from] : re - u.im * in.im[from];
      sum.im[to] = Adjoint ? im - u.im * in.re[from] : im + u.im * in.re[from];
    }
  }
}

/// The result is the coefficient of x^n in the series of cos(pi x / 2) + sin(pi x / 2).
constexpr double series_term(int n) {
  return n == 0 ? 1 : series_term(n - 1) * (n % 2 == 0 ? -pi : pi) / (2 * n);
}

/// The result is exp(i pi x) for x in [-1, 1], as the square of a series. A library's sine would first reduce
/// its argument.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Element<Real> phase(const Real& x) {
  using Scalar = ScalarOf<Real>;
  constexpr int double_terms = 11, single_terms = 7;
  constexpr int terms = sizeof(Scalar) == sizeof(double) ? double_terms : single_terms;
  Real cosine(0), sine(0);
  static_for<terms>([&](auto step) {
    constexpr int n = 2 * (terms - 1 - decltype(step)::value);
    constexpr auto even = static_cast<Scalar>(series_term(n)), odd = static_cast<Scalar>(series_term(n + 1));
    cosine = cosine * (x * x) + Real(Scalar{even});
    sine = sine * (x * x) + Real(Scalar{odd});
  });
  sine = sine * x;
  return {(cosine - sine) * (cosine + sine), (sine + sine) * cosine};
}

// The form of 8 reals describes the matrix M whose rows are the link's second, its first, and minus its
// third. It holds the phases of M00 and M20 over pi, then M01, M02 and M10. It is singular where |M00| = 1,
// which the exchange of rows has moved away from the unit matrix.

KOKKOS_INLINE_FUNCTION void to_eight_reals(const Link<double>& link, double* reals) {
  reals[0] = Kokkos::atan2(link.at[1][0].im, link.at[1][0].re) / pi;
  reals[1] = Kokkos::atan2(-link.at[2][0].im, -link.at[2][0].re) / pi;
  const Element<double> kept[3] = {link.at[1][1], link.at[1][2], link.at[0][0]};
  for (int i = 0; i < 3; ++i) {
    reals[2 * i + 2] = kept[i].re;
    reals[2 * i + 3] = kept[i].im;
  }
}

template <class T, class Real>
KOKKOS_FORCEINLINE_FUNCTION Link<Real> from_eight_reals(const Real (&reals)[minimal_form]) {
  using Complex = Element<Real>;
  // A square that is no more than rounding stands for an exact zero, as in a diagonal link.
  constexpr double half_rounding = 9e-5, single_rounding = 5e-7, double_rounding = 1e-15;
  const Real rounding(static_cast<RealOf<T>>(
      is_fixed<T> ? half_rounding : (std::is_same_v<T, float> ? single_rounding : double_rounding)));
  // A GPU has an instruction for the inverse root, and long routines for the root and the quotient.
  const auto modulus = [&](const Real& square) {
    if constexpr (on_host) {
      return Kokkos::sqrt(zero_if_at_most(square, rounding));
    } else {
      return square > rounding ? square * Kokkos::rsqrt(square) : 0;
    }
  };
  const Complex m01{reals[2], reals[3]}, m02{reals[4], reals[5]}, m10{reals[6], reals[7]};
  const Real n = squared(m01) + squared(m02);
  const Real inverse = on_host ? Real(1) / n : inverse_sqrt(n * n);
  const Complex m00 = phase(reals[0]) * modulus(Real(1) - n),
                m20 = phase(reals[1]) * modulus(n - squared(m10));
  const Complex a = conj(m00) * m10 * inverse, b = conj(m20) * inverse;
  const Complex c = conj(m00) * m20 * inverse, d = conj(m10) * inverse;
  return {{{m10, -(b * conj(m02) + a * m01), b * conj(m01) - a * m02},
           {m00, m01, m02},
           {-m20, c * m01 - d * conj(m02), d * conj(m01) + c * m02}}};
}

template <class T, class Real, int Reals>
KOKKOS_FORCEINLINE_FUNCTION Link<Real> rebuilt(const Real (&reals)[Reals]) {
  if constexpr (Reals == minimal_form) {
    return from_eight_reals<T>(reals);
  } else {
    auto link = Link<Real>::from_rows(reals, Reals / reals_per_row);
    if constexpr (Reals == two_row_form) link.rebuild_third_row();
    return link;
  }
}

/// On the host, this many links are interleaved so that they can be rebuilt together.
template <class T>
constexpr int link_tile = on_host ? lanes<Pack<RealOf<T>>> : tile;

template <class T, int Reals>
using LinkRecord = std::conditional_t<is_fixed<T>, Record<std::uint32_t, Reals / 2, link_tile<T>>,
                                      Record<RealOf<T>, Reals, link_tile<T>>>;

template <class T, int Reals>
KOKKOS_FORCEINLINE_FUNCTION Link<RealOf<T>> load_link(const std::byte* field, std::uint32_t site) {
  const auto stored = LinkRecord<T, Reals>::load(field, site);
  RealOf<T> reals[Reals];
  MINIAPP_UNROLL
  for (int i = 0; i < Reals; i += 2) {
    if constexpr (is_fixed<T>) {
      Fixed::unpack(stored.word[i / 2], Fixed::link_unit, reals[i], reals[i + 1]);
    } else {
      reals[i] = stored.word[i];
      reals[i + 1] = stored.word[i + 1];
    }
  }
  return rebuilt<T>(reals);
}

/// The form is the same for all threads, so it is chosen at run time, which keeps compilation short.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Link<RealOf<T>> load_link(const std::byte* field, std::uint32_t site, int reals) {
  if (reals == full_form) return load_link<T, full_form>(field, site);
  return reals == two_row_form ? load_link<T, two_row_form>(field, site)
                               : load_link<T, minimal_form>(field, site);
}

template <class T, int Reals>
KOKKOS_INLINE_FUNCTION void store_link(const double* reals, std::byte* field, std::uint32_t site) {
  LinkRecord<T, Reals> stored;
  for (int i = 0; i < Reals; i += 2) {
    if constexpr (is_fixed<T>) {
      const auto within = [&](int k) { return static_cast<float>(Kokkos::clamp(reals[k], -1.0, 1.0)); };
      stored.word[i / 2] = Fixed::pack<std::uint32_t>(within(i), within(i + 1), 1 / Fixed::link_unit);
    } else {
      stored.word[i] = static_cast<T>(reals[i]);
      stored.word[i + 1] = static_cast<T>(reals[i + 1]);
    }
  }
  stored.store(field, site);
}

}  // namespace miniapp::gauge
