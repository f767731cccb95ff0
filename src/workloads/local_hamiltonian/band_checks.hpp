#pragma once

// Checks of an operator's action on bands. They run on the host, and use neither an FFT nor a kernel. The
// bands may fill a GPU, so they are shown to the checks a few at a time.

#include <functional>

#include "core/arithmetic.hpp"
#include "harness/verify.hpp"
#include "workloads/local_hamiltonian/direct.hpp"

namespace miniapp::workloads {

/// Consecutive bands.
struct HostBands {
  const PlaneWaves& waves;
  std::vector<direct::Complex> coefficients;
  int first = 0;

  int count() const { return static_cast<int>(coefficients.size() / waves.size()); }
  direct::Band operator[](int band) const {
    return direct::Band(coefficients).subspan(std::size_t(band - first) * waves.size(), waves.size());
  }
  /// Real and imaginary parts in turn.
  Numbers reals() const {
    return {reinterpret_cast<const double*>(coefficients.data()), 2 * coefficients.size()};
  }
};

/// How many bands to show at a time: an even number, and enough for every thread.
int bands_at_a_time(double waves);

/// One coefficient of an operator's result, as a direct sum.
using Formula = std::function<direct::Complex(int band, int g)>;

/// What is learnt of an operator from all its inputs and outputs.
class OperatorSurvey {
 public:
  /// A spinor is two of the `bands`, and has `rows` = 2.
  OperatorSurvey(const PlaneWaves& waves, int bands, int rows, std::uint64_t seed);

  /// The formula is asked only about these bands, and from several threads.
  void add(const HostBands& in, const HostBands& out, const Formula& formula);

  /// Of a seeded sample, which has coefficients of every band, against the formula.
  double sample_error() const;
  /// Compares <x | H y> with <H x | y> for two seeded mixtures of all the bands.
  double hermiticity_error() const;
  /// Compares a column-major matrix of <in_a | out_b> with its own adjoint, its diagonal with direct sums,
  /// and all its elements together with <x | H y>.
  double subspace_error(const std::vector<direct::Complex>& matrix) const;

  /// <phi | H phi> of each band.
  const std::vector<double>& energies() const { return m_energies; }
  /// Of the output.
  const std::vector<double>& projections() const { return m_projections; }

 private:
  using Coefficients = std::vector<direct::Complex>;
  struct Mixtures {
    Coefficients x, y, hx, hy;
  };

  double weight(int mixture, int band) const;
  void mix(const HostBands& in, const HostBands& out);

  const PlaneWaves& m_waves;
  int m_bands;
  std::uint64_t m_seed;
  Random m_random;
  Coefficients m_sample, m_expected;
  std::vector<Mixtures> m_mixtures;  ///< for each row
  std::vector<double> m_energies, m_projections;
};

/// A density at a few seeded points, by direct sums, and its mean from the bands' norms.
class DensitySurvey {
 public:
  explicit DensitySurvey(std::uint64_t seed);

  /// `occupations` is of all the bands.
  void add(const HostBands& bands, Numbers occupations);
  double error(Numbers density) const;

 private:
  static constexpr int points = 4;

  Random m_random;
  std::vector<double> m_expected = std::vector<double>(points + 1);
};

}  // namespace miniapp::workloads
