#pragma once

#include "kernels/local_hamiltonian/detail/engine.hpp"

namespace miniapp::local {

/// Writes <left_a | right_b> to right.out(b, a).
template <class Real>
void inner_products(const ExecutionSpace& space, const PlaneWaves& waves, Bands<Real> left,
                    Bands<Real> right);

}  // namespace miniapp::local
