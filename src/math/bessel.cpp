#include "math/bessel.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "core/host_loops.hpp"

namespace miniapp {

double spherical_bessel(int l, double x) {
  // At small x the recurrence would lose digits, so the power series takes its place.
  constexpr double series_limit_at_l0 = 0.5, series_limit_per_l = 0.7;
  constexpr int series_terms = 18;
  if (x < series_limit_at_l0 + series_limit_per_l * l) {
    double term = 1;
    for (int n = 1; n <= l; ++n) term *= x / (2 * n + 1);
    double sum = term;
    for (int n = 1; n < series_terms; ++n) sum += term *= -x * x / (2 * n * (2 * (l + n) + 1));
    return sum;
  }
  const double inverse = 1 / x;
  double below = std::cos(x) * inverse;
  double j = std::sin(x) * inverse;
  for (int n = 0; n < l; ++n) below = std::exchange(j, (2 * n + 1) * inverse * j - below);
  return j;
}

std::vector<Table> bessel_sums(int l, const Table& x, const std::vector<Table>& tables, double spacing,
                               int points) {
  constexpr int least_points_per_range = 8;
  std::vector<Table> sums(tables.size(), Table(points));
  for_ranges(
      tables.empty() ? 0 : points,
      [&](Range range) {
        Table j(x.size());
        for (auto point = range.begin; point < range.end; ++point) {
          for (std::size_t i = 0; i < x.size(); ++i)
            j[i] = spherical_bessel(l, x[i] * spacing * static_cast<double>(point));
          for (std::size_t t = 0; t < tables.size(); ++t)
            sums[t][point] = std::transform_reduce(j.begin(), j.end(), tables[t].begin(), 0.0);
        }
      },
      least_points_per_range);
  return sums;
}

}  // namespace miniapp
