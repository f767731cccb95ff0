#pragma once

// A molecule with all its bonds held is one coupled group, whose atoms have at most four bonds. A team keeps
// such groups on the chip.

#include "kernels/constraints/detail/slot_solver.hpp"

namespace miniapp::constraints {

/// Smaller groups share a team up to this many constraints.
constexpr int usual_team_slots = 320;

/// The result is the most constraints that a team holds.
int team_capacity(const Context& context);

bool has_few_bonds_per_atom(const Graph& graph, std::span<const int> group);

template <class Real>
std::unique_ptr<Solver<Real>> make_team_solver(const Context& context, const Graph& graph,
                                               const std::vector<int>& groups);

}  // namespace miniapp::constraints
