#pragma once

#include "math/dual.hpp"
#include "math/spline.hpp"
#include "miniapp/structure.hpp"

namespace miniapp {

/// Kernels see radial functions of one spacing and length as splines of f(r) / r^l, to be multiplied
/// by solid harmonics.
class RadialTables {
 public:
  RadialTables(const ExecutionSpace& space, double spacing, const std::vector<RadialFunction>& functions)
      : m_inverse_spacing(1 / spacing) {
    std::vector<Cubic> pieces;
    for (const auto& [l, values] : functions) {
      std::ranges::copy(radial_spline(values, spacing, l), std::back_inserter(pieces));
      m_length = static_cast<int>(values.size());
    }
    m_pieces = upload(space, "miniapp::radial_tables", pieces);
  }

  /// The result is the value, with its derivative in r^2 / 2. That derivative times the vector is the
  /// gradient.
  KOKKOS_INLINE_FUNCTION Dual<1> operator()(int function, double r) const {
    const double x = r * m_inverse_spacing;
    const int piece = Kokkos::min(static_cast<int>(x), m_length - 1);
    const double t = x - piece;
    const auto& c = m_pieces(std::int64_t{function} * m_length + piece).c;
    Dual<1> f(cubic_value(c, t));
    if (r > 0) f.slope[0] = cubic_slope(c, t) * m_inverse_spacing / r;
    return f;
  }

 private:
  double m_inverse_spacing;
  int m_length = 0;
  View<Cubic*> m_pieces;  ///< The splines lie end to end, each `m_length` pieces long.
};

}  // namespace miniapp
