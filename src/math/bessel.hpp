#pragma once

#include <vector>

namespace miniapp {

using Table = std::vector<double>;

/// The result is j_l(x) for l up to 6, to 1e-12. The function is many times faster than std::sph_bessel,
/// which libc++ lacks.
double spherical_bessel(int l, double x);

/// For each table f, the result is the sum over i of f[i] j_l(x[i] y), at `points` values y = 0, spacing, 2
/// spacing, ...
std::vector<Table> bessel_sums(int l, const Table& x, const std::vector<Table>& tables, double spacing,
                               int points);

}  // namespace miniapp
