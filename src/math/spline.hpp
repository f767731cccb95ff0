#pragma once

#include <vector>

namespace miniapp {

/// One piece of a spline is c[0] + c[1] t + c[2] t^2 + c[3] t^3, with t from 0 to 1 across the piece.
struct alignas(32) Cubic {
  double c[4] = {};
};

// These give a piece's value and its derivatives in t. T is a number or a SIMD register of them.
template <class T>
[[gnu::always_inline]] constexpr T cubic_value(const T (&c)[4], const T& t) {
  return c[0] + t * (c[1] + t * (c[2] + t * c[3]));
}
template <class T>
[[gnu::always_inline]] constexpr T cubic_slope(const T (&c)[4], const T& t) {
  return c[1] + t * (T(2.0) * c[2] + T(3.0) * t * c[3]);
}
template <class T>
[[gnu::always_inline]] constexpr T cubic_curvature(const T (&c)[4], const T& t) {
  return T(2.0) * c[2] + T(6.0) * t * c[3];
}

/// The result is the cubic spline of f(r) / r^l, from four or more values of f at r = 0, spacing, 2 spacing,
/// ...
///
/// That quotient is even in r, so the spline has no slope at 0; it has no curvature at the last value.
/// There are as many pieces as values: the last piece is zero, and stands for everything beyond the table.
std::vector<Cubic> radial_spline(const std::vector<double>& values, double spacing, int l);

/// The result is the same spline in a quarter of the memory, as a sixth of each of its B-spline coefficients.
/// Piece n has the four from n on, but the zero piece starts `zero_piece_gap` later.
std::vector<double> b_spline(const std::vector<Cubic>& spline);
constexpr int zero_piece_gap = 3;

/// `c` receives the piece that has these four numbers of `b_spline`.
template <class T>
[[gnu::always_inline]] constexpr void cubic_of_b_spline(const T (&b)[4], T (&c)[4]) {
  c[0] = b[0] + b[2] + T(4.0) * b[1];
  c[1] = T(3.0) * (b[2] - b[0]);
  c[2] = T(3.0) * (b[0] + b[2] - T(2.0) * b[1]);
  c[3] = b[3] - b[0] + T(3.0) * (b[1] - b[2]);
}

/// The result is the spline's value, `x` pieces from its start.
double evaluate(const std::vector<Cubic>& spline, double x);

}  // namespace miniapp
