#include "workloads/band_checks.hpp"

#include <algorithm>
#include <numeric>

#include "math/lattice.hpp"

namespace miniapp::workloads {

using direct::Complex;

namespace {

/// Collects values that should agree.
class Comparison {
 public:
  void add(Complex actual, Complex expected) {
    m_actual.insert(m_actual.end(), {actual.real(), actual.imag()});
    m_expected.insert(m_expected.end(), {expected.real(), expected.imag()});
  }
  double error() const { return relative_error(m_actual, m_expected); }

 private:
  std::vector<double> m_actual, m_expected;
};

/// A seeded real combination of the bands that start at rows first, first + step, ...
std::vector<Complex> mixture(const HostBands& bands, int first, int step, Random random) {
  std::vector<Complex> sum(bands.waves.size());
  for (int band = first; band < bands.count(); band += step) {
    const double weight = random.uniform(band / step);
    std::ranges::transform(sum, bands[band], sum.begin(),
                           [&](Complex a, Complex b) { return a + weight * b; });
  }
  return sum;
}

}  // namespace

double sample_error(const HostBands& in, const HostBands& out, const Formula& formula, Random random) {
  Comparison comparison;
  for (int n = 0; n < std::max(256, in.count() + 8); ++n) {
    const int band = n % in.count();
    auto g = static_cast<int>(random.below(in.waves.size(), n));
    if (n < 8) {  // where the band is largest, which gives the error its scale
      g = static_cast<int>(std::ranges::max_element(in[band], {}, [](Complex z) { return std::norm(z); }) -
                           in[band].begin());
    }
    comparison.add(out[band][g], formula(band, g));
  }
  return comparison.error();
}

double hermiticity_error(const HostBands& in, const HostBands& out, int rows, Random random) {
  const auto product = [&](direct::Band a, direct::Band b) { return direct::inner_product(in.waves, a, b); };
  Complex difference = 0;
  double scale = 0;
  for (int row = 0; row < rows; ++row) {
    const auto x = mixture(in, row, rows, random.stream(0));
    const auto y = mixture(in, row, rows, random.stream(1));
    const auto hx = mixture(out, row, rows, random.stream(0));
    const auto hy = mixture(out, row, rows, random.stream(1));
    difference += product(x, hy) - product(hx, y);
    scale += std::sqrt(std::abs(product(x, x) * product(hy, hy)));
  }
  return std::abs(difference) / (scale == 0 ? 1 : scale);
}

std::vector<double> expectation_values(const HostBands& in, const HostBands& out) {
  std::vector<double> values(in.count());
  for (int band = 0; band < in.count(); ++band)
    values[band] = direct::inner_product(in.waves, in[band], out[band]).real();
  return values;
}

double subspace_error(const HostBands& in, const HostBands& out, const std::vector<Complex>& matrix,
                      Random random) {
  const std::int64_t n = in.count();
  Comparison comparison;
  for (int b = 0; b < n; ++b) {
    for (const int a : {b, static_cast<int>(random.below(n, b))}) {
      comparison.add(matrix[b * n + a], direct::inner_product(in.waves, in[a], out[b]));
    }
    for (int a = 0; a < b; ++a) comparison.add(matrix[b * n + a], std::conj(matrix[a * n + b]));
  }
  return comparison.error();
}

double density_error(const HostBands& in, Numbers occupations, Numbers density, Random random) {
  const GridShape& grid = in.waves.grid();
  const auto weighted = [&](const std::function<double(direct::Band)>& of_band) {
    double sum = 0;
    for (int band = 0; band < in.count(); ++band) sum += occupations[band] * of_band(in[band]);
    return sum / volume(in.waves.cell());
  };
  Comparison comparison;
  comparison.add(
      static_cast<double>(std::accumulate(density.begin(), density.end(), 0.0L) / density.size()),
      weighted([&](direct::Band band) { return direct::inner_product(in.waves, band, band).real(); }));
  for (int n = 0; n < 4; ++n) {
    const std::int64_t point = random.below(point_count(grid), n);
    comparison.add(density[point], weighted([&](direct::Band band) {
                     return direct::squared_amplitude(in.waves, band, point_at(grid, point));
                   }));
  }
  return comparison.error();
}

}  // namespace miniapp::workloads
