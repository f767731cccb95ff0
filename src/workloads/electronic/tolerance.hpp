#pragma once

#include "harness/verify.hpp"
#include "workloads/electronic/input.hpp"

namespace miniapp::workloads {

/// The tolerance is for a sum over the grid or the plane waves. An atom far from the origin is placed less
/// exactly, so the fraction of the terms grows with its distance, up to that of `farthest_atom`.
SumTolerance sum_tolerance(const ElectronicInput& input, bool single_precision);

}  // namespace miniapp::workloads
