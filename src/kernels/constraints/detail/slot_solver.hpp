#pragma once

// This solver takes coupled groups of any size and shape, with a thread per constraint.

#include "kernels/constraints/detail/step.hpp"
#include "math/constraint_graph.hpp"

namespace miniapp::constraints {

/// A block of GROMACS's GPU kernel has this many slots, so it accepts no larger group.
constexpr int parent_block = 256;

/// Sync says where the phases of the algorithm wait for each other.
enum class Sync {
  team,    ///< Each group belongs to one team, and everything is one launch.
  launch,  ///< Groups span teams, and each phase is a launch.
};

/// `parent` moves atoms by atomic adds from their constraints. `portable` has a thread per atom.
template <class Real>
std::unique_ptr<Solver<Real>> make_coupled_solver(const Context& context, const Graph& graph,
                                                  const std::vector<int>& groups, LincsSettings settings,
                                                  Variant variant, Sync sync);

}  // namespace miniapp::constraints
