#include "workloads/local_hamiltonian/band_checks.hpp"

#include <algorithm>
#include <numeric>

#include "core/host_loops.hpp"
#include "math/lattice.hpp"
#include "workloads/electronic/input.hpp"

namespace miniapp::workloads {

using direct::Complex;

namespace {

/// This many of a sample's coefficients are their bands' largest, which gives the error its scale.
constexpr int peak_samples = 8;
constexpr int fewest_samples = 256;

Numbers reals_of(const std::vector<Complex>& values) {
  return {reinterpret_cast<const double*>(values.data()), 2 * values.size()};
}

/// `sums` gains the numbers that of_band(band) gives, in the order of the bands whatever the threads.
template <class OfBand>
void add_over_bands(std::vector<double>& sums, const HostBands& bands, const OfBand& of_band) {
  std::vector<std::vector<double>> terms(bands.count());
  for_ranges(
      bands.count(),
      [&](Range some) {
        for (auto n = static_cast<int>(some.begin); n < some.end; ++n) terms[n] = of_band(bands.first + n);
      },
      1);
  for (const auto& term : terms) std::ranges::transform(sums, term, sums.begin(), std::plus());
}

}  // namespace

int bands_at_a_time(double waves) {
  // Each thread gets a band, as long as the coefficients that are fetched together stay within these bounds.
  constexpr double fewest_coefficients = 0x1p18, most_coefficients = 0x1p25;
  const int for_threads = std::min(host_thread_count(), static_cast<int>(most_coefficients / waves));
  return round_up(std::max({for_threads, static_cast<int>(fewest_coefficients / waves), 1}), 2);
}

OperatorSurvey::OperatorSurvey(const PlaneWaves& waves, int bands, int rows, OperatorSize size,
                               std::uint64_t seed)
    : m_waves(waves),
      m_bands(bands),
      m_seed(seed),
      m_random(Random{seed}.stream(sample_stream)),
      m_sample(std::max(fewest_samples, bands + peak_samples)),
      m_expected(m_sample.size()),
      m_energies(bands),
      m_projections(projection_count),
      m_band_sizes(bands) {
  const Coefficients zeros(waves.size());
  m_mixtures.assign(rows, {zeros, zeros, zeros, zeros});
  m_wave_sizes.reserve(waves.size());
  for (const PlaneWaves::Miller& g : waves.miller()) {
    const Vector3 q = waves.wave_vector(g);
    m_wave_sizes.push_back(size.kinetic * dot(q, q) / 2 + size.potential);
  }
}

OperatorSurvey::BandSizes OperatorSurvey::sizes_of(direct::Band band) const {
  double largest = 0, squares = 0, squared_terms = 0;
  for (int g = 0; g < m_waves.size(); ++g) {
    const double factor = m_wave_sizes[g];
    const double square = band[g].real() * band[g].real() + band[g].imag() * band[g].imag();
    largest = std::max(largest, factor * factor * square);
    squares += square;
    squared_terms += factor * factor * square;
  }
  const int halves = m_waves.real() ? 2 : 1;  // Real bands store one half of the sphere.
  return {std::sqrt(largest), std::sqrt(halves * squared_terms), halves * std::sqrt(squares * squared_terms)};
}

double OperatorSurvey::energy_size() const {
  return std::ranges::max(m_band_sizes, {}, &BandSizes::energy).energy;
}

double OperatorSurvey::projection_size() const {
  double size = 0;
  for (const BandSizes& band : m_band_sizes) size = std::hypot(size, band.norm);
  return size;
}

double OperatorSurvey::subspace_projection_size() const {
  double size = 0;
  for (const BandSizes& band : m_band_sizes) size = std::hypot(size, band.energy);
  return size;
}

double OperatorSurvey::weight(int mixture, int band) const {
  return m_random.stream(mixture).uniform(band / m_mixtures.size());
}

void OperatorSurvey::mix(const HostBands& in, const HostBands& out) {
  for_ranges(m_waves.size(), [&](Range some) {
    for (int band = in.first; band < in.first + in.count(); ++band) {
      auto& [x, y, hx, hy] = m_mixtures[band % m_mixtures.size()];
      const double in_x = weight(0, band), in_y = weight(1, band);
      const direct::Band phi = in[band], h_phi = out[band];
      for (auto g = some.begin; g < some.end; ++g) {
        x[g] += in_x * phi[g];
        y[g] += in_y * phi[g];
        hx[g] += in_x * h_phi[g];
        hy[g] += in_y * h_phi[g];
      }
    }
  });
}

void OperatorSurvey::add(const HostBands& in, const HostBands& out, const Formula& formula) {
  mix(in, out);
  add_over_bands(m_projections, in, [&](int band) {
    for (std::size_t n = band; n < m_sample.size(); n += m_bands) {
      auto g = static_cast<int>(m_random.below(m_waves.size(), n));
      if (n < peak_samples) {
        g = static_cast<int>(std::ranges::max_element(in[band], {}, [](Complex z) { return std::norm(z); }) -
                             in[band].begin());
      }
      m_sample[n] = out[band][g];
      m_expected[n] = formula(band, g);
    }
    m_energies[band] = direct::inner_product(m_waves, in[band], out[band]).real();
    m_band_sizes[band] = sizes_of(in[band]);

    Projections projections(m_seed);
    for (std::uint64_t index = std::uint64_t{2} * band * m_waves.size(); const Complex z : out[band]) {
      projections.add(index++, z.real());
      projections.add(index++, z.imag());
    }
    return projections.sums();
  });
}

io::Check OperatorSurvey::check_sample(const std::string& name, const SumTolerance& tolerance) const {
  return tolerance.check(name, reals_of(m_sample), reals_of(m_expected),
                         std::ranges::max(m_band_sizes, {}, &BandSizes::coefficient).coefficient);
}

io::Check OperatorSurvey::check_hermiticity(const std::string& name, const SumTolerance& tolerance) const {
  const auto product = [&](direct::Band a, direct::Band b) { return direct::inner_product(m_waves, a, b); };
  Complex difference = 0;
  double scale = 0;
  for (const auto& [x, y, hx, hy] : m_mixtures) {
    difference += product(x, hy) - product(hx, y);
    scale += std::sqrt(std::abs(product(x, x) * product(hy, hy)));
  }
  return {name, std::abs(difference) / tolerance.scale(scale, subspace_projection_size()),
          tolerance.of_largest};
}

io::Check OperatorSurvey::check_subspace(const std::string& name, const Coefficients& matrix,
                                         const SumTolerance& tolerance) const {
  const std::int64_t n = m_bands;
  Coefficients actual = matrix;
  Coefficients expected(matrix.size());
  Complex mixed = 0;
  for (int b = 0; b < n; ++b) {
    Complex column = 0;
    for (int a = 0; a < n; ++a) {
      expected[b * n + a] = a == b ? m_energies[b] : std::conj(matrix[a * n + b]);
      column += weight(0, a) * matrix[b * n + a];
    }
    mixed += weight(1, b) * column;
  }
  // The sum of n^2 elements is brought to the scale of one, or a little above.
  const double scale = 1 / std::sqrt(static_cast<double>(n));
  actual.push_back(scale * mixed);
  expected.push_back(scale * direct::inner_product(m_waves, m_mixtures[0].x, m_mixtures[0].hy));
  return tolerance.check(name, reals_of(actual), reals_of(expected), energy_size());
}

DensitySurvey::DensitySurvey(std::uint64_t seed) : m_random(Random{seed}.stream(sample_stream)) {}

void DensitySurvey::add(const HostBands& bands, Numbers occupations) {
  const GridShape& grid = bands.waves.grid();
  add_over_bands(m_expected, bands, [&](int band) {
    const double weight = occupations[band] / volume(bands.waves.cell());
    std::vector<double> terms;
    for (int n = 0; n < points; ++n)
      terms.push_back(weight *
                      direct::squared_amplitude(bands.waves, bands[band],
                                                point_at(grid, m_random.below(point_count(grid), n))));
    terms.push_back(weight * direct::inner_product(bands.waves, bands[band], bands[band]).real());
    return terms;
  });
}

double DensitySurvey::error(Numbers density) const {
  std::vector<double> actual;
  for (int n = 0; n < points; ++n) actual.push_back(density[m_random.below(std::ssize(density), n)]);
  actual.push_back(
      static_cast<double>(std::accumulate(density.begin(), density.end(), 0.0L) / density.size()));
  return relative_error(actual, m_expected);
}

}  // namespace miniapp::workloads
