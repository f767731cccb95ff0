#pragma once

#include "kernels/local_hamiltonian/detail/engine.hpp"

namespace miniapp::local {

/// right.out(b, a) receives <left_a | right_b>.
template <class Real>
void inner_products(const ExecutionSpace& space, const PlaneWaves& waves, Bands<Real> left,
                    Bands<Real> right);

}  // namespace miniapp::local
