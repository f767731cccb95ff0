#include "workloads/local_hamiltonian/band_checks.hpp"

#include <algorithm>
#include <numeric>

#include "core/host_loops.hpp"
#include "math/lattice.hpp"
#include "math/wave_shares.hpp"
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

void add_up(Transport* ranks, std::span<Complex> values) {
  add_up_ranks(ranks, {reinterpret_cast<double*>(values.data()), 2 * values.size()});
}

/// `sums` gains the numbers that of_band(band) gives, in the order of the bands whatever the threads.
template <class OfBand>
void add_over_bands(std::vector<double>& sums, const HostBands& bands, const OfBand& of_band) {
  std::vector<std::vector<double>> terms(bands.count);
  for_ranges(
      bands.count,
      [&](Range some) {
        for (auto n = static_cast<int>(some.begin); n < some.end; ++n) terms[n] = of_band(bands.first + n);
      },
      1);
  for (const auto& term : terms) std::ranges::transform(sums, term, sums.begin(), std::plus());
}

}  // namespace

int bands_at_a_time(double waves) {
  waves = std::max(waves, 1.0);
  // Each thread gets a band, as long as the coefficients that are fetched together stay within these bounds.
  constexpr double fewest_coefficients = 0x1p16, most_coefficients = 0x1p25;
  const int for_threads = std::min(host_thread_count(), static_cast<int>(most_coefficients / waves));
  return round_up(std::max({for_threads, static_cast<int>(fewest_coefficients / waves), 1}), 2);
}

std::vector<SampledWave> sample_waves(const OwnBands& own, std::uint64_t seed,
                                      const std::function<direct::Band(int band)>& fetch) {
  const Random random = Random{seed}.stream(sample_stream);
  const std::vector<int> numbers = numbers_in_whole(own.waves);
  const std::int64_t all_waves = whole_size(own.waves);
  const auto largest_in = [&](direct::Band band) {
    const auto peak = std::ranges::max_element(band, {}, [](Complex z) { return std::norm(z); });
    const std::array mine = band.empty() ? std::array{1.0, 0.0}
                                         : std::array{-std::norm(*peak), 1.0 * numbers[peak - band.begin()]};
    const std::vector<double> peaks = values_of_ranks(own.within, mine);
    std::array best{peaks[0], peaks[1]};
    for (std::size_t n = 0; n < peaks.size(); n += 2) best = std::min(best, {peaks[n], peaks[n + 1]});
    return static_cast<std::int64_t>(best[1]);
  };

  std::vector<SampledWave> sample(std::max(fewest_samples, own.all + peak_samples));
  std::vector<double> millers(3 * sample.size());
  for (std::size_t n = 0; n < sample.size(); ++n) {
    const auto band = static_cast<int>(n % own.all);
    if (band < own.rows.begin || band >= own.rows.end) continue;
    const std::int64_t number = n < peak_samples ? largest_in(fetch(band)) : random.below(all_waves, n);
    const auto found = std::ranges::lower_bound(numbers, number);
    if (found == numbers.end() || *found != number) continue;
    sample[n].index = static_cast<int>(found - numbers.begin());
    std::ranges::copy(own.waves.miller()[sample[n].index], &millers[3 * n]);
  }
  add_up_ranks(own.within, millers);
  for (std::size_t n = 0; n < millers.size(); ++n) sample[n / 3].miller[n % 3] = static_cast<int>(millers[n]);
  return sample;
}

OperatorSurvey::OperatorSurvey(const OwnBands& own, const std::vector<SampledWave>& sample, int rows,
                               OperatorSize size, std::uint64_t seed)
    : m_own(own),
      m_waves(own.waves),
      m_bands(own.all),
      m_rows(rows),
      m_sampled(sample),
      m_numbers(numbers_in_whole(m_waves)),
      m_seed(seed),
      m_random(Random{seed}.stream(sample_stream)),
      m_sample(sample.size()),
      m_expected(sample.size()),
      m_mixtures(rows),
      m_energies(m_bands),
      m_projections(projection_count),
      m_squares(m_bands),
      m_squared_terms(m_bands),
      m_largest_terms(m_bands) {
  for (auto& [x, y, hx, hy] : m_mixtures) {
    for (Coefficients* mixture : {&x, &y, &hx, &hy}) mixture->resize(m_waves.size());
  }
  m_wave_sizes.reserve(m_waves.size());
  for (const PlaneWaves::Miller& g : m_waves.miller()) {
    const Vector3 q = m_waves.wave_vector(g);
    m_wave_sizes.push_back(size.kinetic * dot(q, q) / 2 + size.potential);
  }
}

void OperatorSurvey::add_sizes(int band, direct::Band coefficients) {
  double largest = 0, squares = 0, squared_terms = 0;
  for (int g = 0; g < m_waves.size(); ++g) {
    const double factor = m_wave_sizes[g];
    const double square =
        coefficients[g].real() * coefficients[g].real() + coefficients[g].imag() * coefficients[g].imag();
    largest = std::max(largest, factor * factor * square);
    squares += square;
    squared_terms += factor * factor * square;
  }
  const int halves = m_waves.real() ? 2 : 1;  // Real bands store one half of the sphere.
  m_squares[band] = halves * squares;
  m_squared_terms[band] = halves * squared_terms;
  m_largest_terms[band] = std::sqrt(largest);
}

double OperatorSurvey::energy_size() const {
  double size = 0;
  for (int band = 0; band < m_bands; ++band) size = std::max(size, energy_size(band));
  return size;
}

double OperatorSurvey::projection_size() const {
  return std::sqrt(std::accumulate(m_squared_terms.begin(), m_squared_terms.end(), 0.0));
}

double OperatorSurvey::subspace_projection_size() const {
  double size = 0;
  for (int band = 0; band < m_bands; ++band) size = std::hypot(size, energy_size(band));
  return size;
}

double OperatorSurvey::weight(int mixture, int band) const {
  return m_random.stream(mixture).uniform(band / m_rows);
}

void OperatorSurvey::mix(const HostBands& in, const HostBands& out) {
  for_ranges(m_waves.size(), [&](Range some) {
    for (int band = in.first; band < in.first + in.count; ++band) {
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
  const auto all_waves = static_cast<std::uint64_t>(whole_size(m_waves));
  add_over_bands(m_projections, in, [&](int band) {
    for (std::size_t n = band; n < m_sample.size(); n += m_bands) {
      if (m_sampled[n].index >= 0) m_sample[n] = out[band][m_sampled[n].index];
      m_expected[n] = formula(band, m_sampled[n]);
    }
    m_energies[band] = direct::inner_product(m_waves, in[band], out[band]).real();
    add_sizes(band, in[band]);

    Projections projections(m_seed);
    for (auto number = m_numbers.begin(); const Complex z : out[band]) {
      const std::uint64_t index = 2 * (band * all_waves + *number++);
      projections.add(index, z.real());
      projections.add(index + 1, z.imag());
    }
    return projections.sums();
  });
}

void OperatorSurvey::finish() {
  for (Coefficients* values : {&m_sample, &m_expected}) add_up(m_own.ranks, *values);
  for (auto* values : {&m_energies, &m_projections, &m_squares, &m_squared_terms})
    add_up_ranks(m_own.ranks, *values);
  if (m_own.ranks) m_own.ranks->keep_largest(m_largest_terms);

  const auto product = [&](direct::Band a, direct::Band b) {
    Complex sum = direct::inner_product(m_waves, a, b);
    add_up(m_own.within, {&sum, 1});
    return sum;
  };
  for (auto& [x, y, hx, hy] : m_mixtures) {
    for (Coefficients* mixture : {&x, &y, &hx, &hy}) add_up(m_own.across, *mixture);
    m_x_hy = product(x, hy);
    m_asymmetry += m_x_hy - product(hx, y);
    const double x_squared = std::abs(product(x, x));
    m_mixture_size += std::sqrt(x_squared * std::abs(product(hy, hy)));
  }
  m_mixtures.clear();
}

io::Check OperatorSurvey::check_sample(const std::string& name, const SumTolerance& tolerance) const {
  return tolerance.check(name, reals_of(m_sample), reals_of(m_expected), std::ranges::max(m_largest_terms));
}

io::Check OperatorSurvey::check_hermiticity(const std::string& name, const SumTolerance& tolerance) const {
  return {name, std::abs(m_asymmetry) / tolerance.scale(m_mixture_size, subspace_projection_size()),
          tolerance.of_largest};
}

/// The rows of the rank's columns go to the groups that have those columns.
OperatorSurvey::Coefficients OperatorSurvey::adjoint_of(const Coefficients& columns) const {
  const std::int64_t own = m_own.rows.size();
  Coefficients sent(columns.size());
  for (std::int64_t b = 0; b < own; ++b) {
    for (std::int64_t a = 0; a < m_bands; ++a) sent[a * own + b] = std::conj(columns[b * m_bands + a]);
  }
  if (!m_own.across) return sent;

  std::vector<std::int64_t> first_rows, firsts;
  for (const double first : values_of_ranks(m_own.across, std::array{static_cast<double>(m_own.rows.begin)}))
    first_rows.push_back(static_cast<std::int64_t>(first));
  first_rows.push_back(m_bands);
  for (const std::int64_t first : first_rows) firsts.push_back(first * own);
  Coefficients received(sent.size());
  m_own.across->all_to_all({reinterpret_cast<std::byte*>(sent.data()), firsts},
                           {reinterpret_cast<std::byte*>(received.data()), firsts}, sizeof(Complex));
  for (std::size_t group = 0; group + 1 < first_rows.size(); ++group) {
    const std::int64_t rows = first_rows[group + 1] - first_rows[group];
    for (std::int64_t b = 0; b < own; ++b)
      std::copy_n(received.begin() + firsts[group] + b * rows, rows,
                  sent.begin() + b * m_bands + first_rows[group]);
  }
  return sent;
}

io::Check OperatorSurvey::check_subspace(const std::string& name, const Coefficients& matrix,
                                         const SumTolerance& tolerance) const {
  Coefficients actual = matrix, expected = adjoint_of(matrix);
  Complex mixed = 0;
  for (auto b = static_cast<int>(m_own.rows.begin); b < m_own.rows.end; ++b) {
    const std::int64_t first = (b - m_own.rows.begin) * m_bands;
    expected[first + b] = m_energies[b];
    Complex column = 0;
    for (int a = 0; a < m_bands; ++a) column += weight(0, a) * matrix[first + a];
    mixed += weight(1, b) * column;
  }
  add_up(m_own.across, {&mixed, 1});
  // The sum of n^2 elements is brought to the scale of one, or a little above.
  const double scale = 1 / std::sqrt(static_cast<double>(m_bands));
  actual.push_back(scale * mixed);
  expected.push_back(scale * m_x_hy);
  const double largest = largest_of_ranks(m_own.across, largest_magnitude(reals_of(expected)));
  return {name,
          absolute_error(reals_of(actual), reals_of(expected)) / tolerance.scale(largest, energy_size()),
          tolerance.of_largest};
}

DensitySurvey::DensitySurvey(const OwnBands& own, std::uint64_t seed)
    : m_own(own), m_random(Random{seed}.stream(sample_stream)), m_amplitudes(own.rows.size()) {}

void DensitySurvey::add(const HostBands& bands) {
  const GridShape& grid = bands.waves.grid();
  const auto add_some = [&](Range some) {
    for (auto band = bands.first + static_cast<int>(some.begin); band < bands.first + some.end; ++band) {
      auto& amplitudes = m_amplitudes[band - m_own.rows.begin];
      for (int n = 0; n < points; ++n)
        amplitudes[n] =
            direct::amplitude(bands.waves, bands[band], point_at(grid, m_random.below(point_count(grid), n)));
      amplitudes.back() = direct::inner_product(bands.waves, bands[band], bands[band]);
    }
  };
  for_ranges(bands.count, add_some, 1);
}

double DensitySurvey::error(Numbers occupations, Numbers density, std::int64_t first_point) {
  add_up(m_own.within, {reinterpret_cast<Complex*>(m_amplitudes.data()), m_amplitudes.size() * (points + 1)});
  std::vector<double> expected(points + 1), actual(points + 1);
  for (std::size_t row = 0; row < m_amplitudes.size(); ++row) {
    const double weight = occupations[row] / volume(m_own.waves.cell());
    for (int n = 0; n < points; ++n) expected[n] += weight * std::norm(m_amplitudes[row][n]);
    expected.back() += weight * m_amplitudes[row].back().real();
  }
  add_up_ranks(m_own.across, expected);

  const std::int64_t all_points = point_count(m_own.waves.grid());
  for (int n = 0; n < points; ++n) {
    const std::int64_t index = m_random.below(all_points, n) - first_point;
    if (index >= 0 && index < std::ssize(density)) actual[n] = density[index];
  }
  actual.back() = static_cast<double>(std::accumulate(density.begin(), density.end(), 0.0L) / all_points);
  add_up_ranks(m_own.within, actual);
  return relative_error(actual, expected);
}

}  // namespace miniapp::workloads
