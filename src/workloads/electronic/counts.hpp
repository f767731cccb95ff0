#pragma once

// These functions count work from the problem alone, so that no change to a kernel can change the counts.

#include "comm/transport.hpp"
#include "miniapp/pair_layout.hpp"
#include "miniapp/plane_waves.hpp"

namespace miniapp::workloads {

/// The result counts the pairs i <= j of orbitals that are both non-zero at a point, over all the points of
/// the replicated grid. The structure and the grid are those of one replica. Any ranks count together.
double orbital_products(const Structure& structure, GridShape grid, GridShape replicas,
                        Transport* ranks = nullptr, Sampling sampling = Sampling::gamma);

/// One band's transform takes 5 n log2 n flops for each line of length n that is not all zeros, and half
/// of that for a real band.
double pruned_transform_flops(const PlaneWaves& waves);

}  // namespace miniapp::workloads
