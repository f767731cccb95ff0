#pragma once

#include <cmath>

#include "core/arithmetic.hpp"

namespace miniapp {

/// A recurrence gives the solid harmonics of math/harmonics.hpp for any l up to `highest`, at index l^2 + m.
/// T is double or a Dual.
template <class T>
constexpr void solid_harmonics(const T& x, const T& y, const T& z, int highest, T* harmonics) {
  const T r_squared = x * x + y * y + z * z;
  // `real` and `imaginary` are the parts of (x + i y)^m.
  T real = 1.0;
  T imaginary = 0.0;
  double first = 0.5 / std::sqrt(pi);  // This is the normalised Legendre factor at l = m.
  for (int m = 0; m <= highest; ++m) {
    T legendre = m == 0 ? first : std::sqrt(2.0) * first;
    T previous = 0.0;
    double last_factor = 1;
    for (int l = m; l <= highest; ++l) {
      if (m > 0) harmonics[l * l + 2 * m - 1] = legendre * real;
      harmonics[l * l + 2 * m] = m > 0 ? legendre * imaginary : legendre;
      const double factor = std::sqrt((2.0 * l + 1) * (2 * l + 3) / ((l + 1 - m) * (l + 1 + m)));
      const T next = factor * (z * legendre) - factor / last_factor * (r_squared * previous);
      previous = legendre;
      legendre = next;
      last_factor = factor;
    }
    const T turned = x * real - y * imaginary;
    imaginary = x * imaginary + y * real;
    real = turned;
    first *= -std::sqrt((2.0 * m + 3) / (2 * m + 2));
  }
}

}  // namespace miniapp
