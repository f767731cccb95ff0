#pragma once

// Checks of an operator's action on bands. They run on the host, and use neither an FFT nor a kernel.

#include <functional>

#include "core/arithmetic.hpp"
#include "workloads/direct/fourier.hpp"
#include "workloads/verify.hpp"

namespace miniapp::workloads {

struct HostBands {
  const PlaneWaves& waves;
  std::vector<direct::Complex> coefficients;

  int count() const { return static_cast<int>(coefficients.size() / waves.size()); }
  direct::Band operator[](int band) const {
    return direct::Band(coefficients).subspan(std::size_t(band) * waves.size(), waves.size());
  }
  /// Real and imaginary parts in turn.
  Numbers reals() const {
    return {reinterpret_cast<const double*>(coefficients.data()), 2 * coefficients.size()};
  }
};

/// One coefficient of an operator's result, as a direct sum.
using Formula = std::function<direct::Complex(int band, int g)>;

/// Compares a seeded sample, which has coefficients of every band, with the formula.
double sample_error(const HostBands& in, const HostBands& out, const Formula& formula, Random random);

/// Compares <x | H y> with <H x | y> for two seeded mixtures of all the bands, each band being `rows` rows.
double hermiticity_error(const HostBands& in, const HostBands& out, int rows, Random random);

/// <phi | H phi> of each band.
std::vector<double> expectation_values(const HostBands& in, const HostBands& out);

/// Compares the diagonal and a seeded sample of a column-major matrix with <in_a | out_b>.
double subspace_error(const HostBands& in, const HostBands& out, const std::vector<direct::Complex>& matrix,
                      Random random);

/// Compares a density with direct sums at a few seeded points, and its integral with the bands' norms.
double density_error(const HostBands& in, Numbers occupations, Numbers density, Random random);

}  // namespace miniapp::workloads
