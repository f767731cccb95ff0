#pragma once

#include "kernels/local_hamiltonian/detail/engine.hpp"
#include "miniapp/band_groups.hpp"

namespace miniapp::local {

/// right.out(b, a) receives <left_a | right_b>, over the rank's own waves.
template <class Real>
void inner_products(const ExecutionSpace& space, const PlaneWaves& waves, Bands<Real> left,
                    Bands<Real> right);

/// In this form each group gives its own bands, and gets the whole products of every group's `left` with its
/// own `right`. As in SIRIUS, the bands are first traded so that each rank has some waves of them all.
template <class Real>
void inner_products(const Context& context, const BandGroups& groups, const PlaneWaves& waves,
                    Bands<Real> left, Bands<Real> right);

}  // namespace miniapp::local
