#pragma once

// These checks of an operator's action on bands run on the host, and use neither an FFT library nor a kernel.
// The bands may fill a GPU, so the checks fetch them a few at a time. Each rank takes its own rows and waves,
// and all then add up their findings.

#include <functional>

#include "comm/transport.hpp"
#include "core/arithmetic.hpp"
#include "harness/verify.hpp"
#include "workloads/local_hamiltonian/direct.hpp"

namespace miniapp::workloads {

/// A rank has these rows of the bands, and these of their waves.
struct OwnBands {
  const PlaneWaves& waves;
  int all;  ///< All the groups together have this many rows.
  Range rows;
  Transport* ranks;
  Transport* within;
  Transport* across;
};

/// The host holds these consecutive bands, from band `first` of all on.
struct HostBands {
  const PlaneWaves& waves;
  std::vector<direct::Complex> coefficients;
  int first = 0;
  int count = 0;

  direct::Band operator[](int band) const {
    return direct::Band(coefficients).subspan(std::size_t(band - first) * waves.size(), waves.size());
  }
};

/// The checks fetch this many bands at a time. The number is even, and enough for every thread if memory
/// allows.
int bands_at_a_time(double waves);

/// A sampled wave is the same for all the members of a band group, and one of them has it.
struct SampledWave {
  PlaneWaves::Miller miller = {};
  int index = -1;  ///< It counts among the rank's own waves, and is -1 for another's.
};

/// Sample n is of band n % all. Its wave is seeded, except that the first few are their bands' largest.
/// `fetch` brings one of the rank's rows. Only their samples are filled in.
std::vector<SampledWave> sample_waves(const OwnBands& own, std::uint64_t seed,
                                      const std::function<direct::Band(int band)>& fetch);

/// A formula gives the rank's terms of one coefficient of an operator's result, as a direct sum.
using Formula = std::function<direct::Complex(int band, const SampledWave& wave)>;

/// An operator's terms are about as large as those of kinetic |G + k|^2 / 2 + potential, which cannot cancel.
struct OperatorSize {
  double kinetic, potential;
};

/// A survey gathers an operator's errors, energies and projections from all its inputs and outputs.
class OperatorSurvey {
 public:
  /// A spinor is two of the bands, and has `rows` = 2. The survey keeps references to its first two
  /// arguments.
  OperatorSurvey(const OwnBands& own, const std::vector<SampledWave>& sample, int rows, OperatorSize size,
                 std::uint64_t seed);

  /// The formula is asked only about these bands, and from several threads.
  void add(const HostBands& in, const HostBands& out, const Formula& formula);
  /// All ranks call this together once they have added their bands, and before anything below.
  void finish();

  /// The formula is compared with a seeded sample, which has coefficients of every band.
  io::Check check_sample(const std::string& name, const SumTolerance& tolerance) const;
  /// <x | H y> is compared with <H x | y>, for two seeded mixtures of all the bands.
  io::Check check_hermiticity(const std::string& name, const SumTolerance& tolerance) const;
  /// A column-major matrix of <in_a | out_b> is compared with its own adjoint, its diagonal with direct sums,
  /// and all its elements together with <x | H y>. All ranks call this together, with their groups' columns.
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

  void add_sizes(int band, direct::Band coefficients);
  /// The size of a band's energy is the norm of the band times that of the operator's terms on it.
  double energy_size(int band) const { return std::sqrt(m_squares[band] * m_squared_terms[band]); }
  Coefficients adjoint_of(const Coefficients& columns) const;
  double weight(int mixture, int band) const;
  void mix(const HostBands& in, const HostBands& out);

  const OwnBands& m_own;
  const PlaneWaves& m_waves;
  int m_bands;
  int m_rows;
  const std::vector<SampledWave>& m_sampled;
  std::vector<int> m_numbers;        ///< These are the waves' indices in the whole sphere.
  std::vector<double> m_wave_sizes;  ///< The terms multiply each plane wave by about this much.
  std::uint64_t m_seed;
  Random m_random;
  Coefficients m_sample, m_expected;
  std::vector<Mixtures> m_mixtures;  ///< Each row of a spinor has its own.
  std::vector<double> m_energies, m_projections;
  // Each band has a squared norm, and the operator's terms on it a squared norm and a largest coefficient.
  std::vector<double> m_squares, m_squared_terms, m_largest_terms;
  direct::Complex m_x_hy, m_asymmetry;  ///< These are <x | H y>, and how far <H x | y> is from it.
  double m_mixture_size = 0;
};

/// A survey finds the density at a few seeded points by direct sums, and its mean from the bands' norms.
class DensitySurvey {
 public:
  DensitySurvey(const OwnBands& own, std::uint64_t seed);

  void add(const HostBands& bands);
  /// All ranks call this together, once. The occupations are those of the rank's rows, and the density covers
  /// its planes, from `first_point` on.
  double error(Numbers occupations, Numbers density, std::int64_t first_point);

 private:
  static constexpr int points = 4;

  const OwnBands& m_own;
  Random m_random;
  /// Each row has its amplitude at each point, and then its squared norm.
  std::vector<std::array<direct::Complex, points + 1>> m_amplitudes;
};

}  // namespace miniapp::workloads
