#pragma once

#include "workloads/scf/input.hpp"

namespace miniapp::workloads {

/// An iterative eigensolver takes at least this many steps in each iteration, and no more are counted.
constexpr int counted_steps = 4;

/// The work of one iteration is counted by the rules in docs/measurement.md.
Work iteration_work(const KohnShamInput& input, Transport* ranks = nullptr);

}  // namespace miniapp::workloads
