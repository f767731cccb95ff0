#pragma once

#include "workloads/constraints/bonded_system.hpp"

namespace miniapp::direct {

struct LincsAnswer {
  std::vector<double> x;
  std::vector<double> v;
  std::vector<double> virial;  ///< 3 x 3
  /// This is v_unconstrained without its parts along the bonds of x_unconstrained.
  std::vector<double> v_projected;
};

/// This plain serial LINCS checks the kernels. It forms no coupling matrix: each term of the series pushes
/// on the atoms and measures the bonds' response.
LincsAnswer lincs(const workloads::BondedSystem& system, int expansion_order, int iterations);

}  // namespace miniapp::direct
