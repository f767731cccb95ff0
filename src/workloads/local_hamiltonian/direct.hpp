#pragma once

// To check the kernels, this code applies the local Hamiltonian by sums over plane waves, and shares no
// transform with them. Each sum is over a rank's own waves.

#include <complex>
#include <span>

#include "miniapp/plane_waves.hpp"

namespace miniapp::direct {

using Complex = std::complex<double>;
using Band = std::span<const Complex>;

/// A spectrum holds the Fourier coefficients of a real field that repeats `replicas` times across the cell.
class Spectrum {
 public:
  /// `field` and `grid` cover one replica.
  Spectrum(const std::vector<double>& field, GridShape grid, GridShape replicas);

  /// The result is the coefficient of G in the field times phi: the sum over G' of field(G - G') phi(G').
  /// With an axis, phi(G') is first multiplied by that component of G' + k.
  Complex convolve(const PlaneWaves& waves, Band band, const PlaneWaves::Miller& g, int axis = -1) const;

 private:
  GridShape m_grid;
  GridShape m_replicas;
  std::vector<Complex> m_coefficients;
};

/// The result is phi(r) at a grid point.
Complex amplitude(const PlaneWaves& waves, Band band, GridShape point);

/// The product <left | right> includes the half of the sphere that real bands leave out.
Complex inner_product(const PlaneWaves& waves, Band left, Band right);

}  // namespace miniapp::direct
