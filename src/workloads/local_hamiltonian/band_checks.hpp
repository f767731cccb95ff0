#pragma once

// These checks of an operator's action on bands run on the host, and use neither an FFT nor a kernel. The
// bands may fill a GPU, so the checks fetch them a few at a time.

#include <functional>

#include "core/arithmetic.hpp"
#include "harness/verify.hpp"
#include "workloads/local_hamiltonian/direct.hpp"

namespace miniapp::workloads {

/// The host holds these consecutive bands, from band `first` on.
struct HostBands {
  const PlaneWaves& waves;
  std::vector<direct::Complex> coefficients;
  int first = 0;

  int count() const { return static_cast<int>(coefficients.size() / waves.size()); }
  direct::Band operator[](int band) const {
    return direct::Band(coefficients).subspan(std::size_t(band - first) * waves.size(), waves.size());
  }
  /// Real and imaginary parts alternate.
  Numbers reals() const {
    return {reinterpret_cast<const double*>(coefficients.data()), 2 * coefficients.size()};
  }
};

/// The checks fetch this many bands at a time. The number is even, and enough for every thread if memory
/// allows.
int bands_at_a_time(double waves);

/// A formula gives one coefficient of an operator's result, as a direct sum.
using Formula = std::function<direct::Complex(int band, int g)>;

/// An operator's terms are about as large as those of kinetic |G + k|^2 / 2 + potential, which cannot cancel.
struct OperatorSize {
  double kinetic, potential;
};

/// A survey gathers an operator's errors, energies and projections from all its inputs and outputs.
class OperatorSurvey {
 public:
  /// A spinor is two of the `bands`, and has `rows` = 2.
  OperatorSurvey(const PlaneWaves& waves, int bands, int rows, OperatorSize size, std::uint64_t seed);

  /// The formula is asked only about these bands, and from several threads.
  void add(const HostBands& in, const HostBands& out, const Formula& formula);

  /// The formula is compared with a seeded sample, which has coefficients of every band.
  io::Check check_sample(const std::string& name, const SumTolerance& tolerance) const;
  /// <x | H y> is compared with <H x | y>, for two seeded mixtures of all the bands.
  io::Check check_hermiticity(const std::string& name, const SumTolerance& tolerance) const;
  /// A column-major matrix of <in_a | out_b> is compared with its own adjoint, its diagonal with direct sums,
  /// and all its elements together with <x | H y>.
  io::Check check_subspace(const std::string& name, const std::vector<direct::Complex>& matrix,
                           const SumTolerance& tolerance) const;

  /// A band's energy is <phi | H phi>.
  const std::vector<double>& energies() const { return m_energies; }
  /// The projections are those of the output.
  const std::vector<double>& projections() const { return m_projections; }

  // These are the sizes of the terms in an energy, and in a projection of the output or the subspace matrix.
  double energy_size() const;
  double projection_size() const;
  double subspace_projection_size() const;

 private:
  using Coefficients = std::vector<direct::Complex>;
  struct Mixtures {
    Coefficients x, y, hx, hy;
  };

  /// The operator's terms give a band's result this largest coefficient and this norm, and its energy this
  /// size.
  struct BandSizes {
    double coefficient = 0, norm = 0, energy = 0;
  };

  BandSizes sizes_of(direct::Band band) const;
  double weight(int mixture, int band) const;
  void mix(const HostBands& in, const HostBands& out);

  const PlaneWaves& m_waves;
  int m_bands;
  std::vector<double> m_wave_sizes;  ///< The terms multiply each plane wave by about this much.
  std::uint64_t m_seed;
  Random m_random;
  Coefficients m_sample, m_expected;
  std::vector<Mixtures> m_mixtures;  ///< Each row of a spinor has its own.
  std::vector<double> m_energies, m_projections;
  std::vector<BandSizes> m_band_sizes;
};

/// A survey finds the density at a few seeded points by direct sums, and its mean from the bands' norms.
class DensitySurvey {
 public:
  explicit DensitySurvey(std::uint64_t seed);

  /// `occupations` covers all the bands, and not only these.
  void add(const HostBands& bands, Numbers occupations);
  double error(Numbers density) const;

 private:
  static constexpr int points = 4;

  Random m_random;
  std::vector<double> m_expected = std::vector<double>(points + 1);
};

}  // namespace miniapp::workloads
