#pragma once

#include <complex>

#include "miniapp/context.hpp"
#include "miniapp/plane_waves.hpp"
#include "miniapp/structure.hpp"

namespace miniapp::dft {

/// Each row of the result holds the plane-wave coefficients of one atomic orbital. Of n orbitals, band b is
/// the Bloch sum of orbital floor(b n / bands). The result has only these `rows`, and these `columns` of the
/// waves.
View<Kokkos::complex<double>**> atomic_bands(const ExecutionSpace& space, const Structure& structure,
                                             const PlaneWaves& waves, int bands, Range rows, Range columns);

}  // namespace miniapp::dft
