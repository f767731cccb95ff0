#pragma once

// These fields repeat in every replica of a cell. The device holds a rank's box of the whole grid, and the
// host only that box's window of one replica.

#include "core/kernel.hpp"
#include "math/lattice.hpp"
#include "workloads/electronic/input.hpp"

namespace miniapp::workloads {

/// The result covers the box, or is empty if `in_window` is.
template <class Real>
View<Real*> repeated_field(const ExecutionSpace& space, const ElectronicInput& input, const GridBox& box,
                           const std::vector<double>& in_window);

/// The result covers the window. It is the box's share of each point's mean over all the replicas.
std::vector<double> mean_over_replicas(const ExecutionSpace& space, const ElectronicInput& input,
                                       const GridBox& box, const View<double*>& field);

}  // namespace miniapp::workloads
