#pragma once

// A small group has up to three constraints. Every group is small when only bonds to hydrogen are held.

#include <optional>

#include "kernels/constraints/detail/step.hpp"
#include "math/constraint_graph.hpp"

namespace miniapp::constraints {

/// A small group is one to three bonds from a central atom, or three atoms bonded in pairs.
enum class Shape { one_bond, two_bonds, three_bonds, triangle };
constexpr int shape_count = 4;

std::optional<Shape> small_shape(const Graph& graph, std::span<const int> group);

/// The solver takes groups that all have the given shape. It holds a whole group in registers.
template <class Real>
std::unique_ptr<Solver<Real>> make_small_group_solver(const Context& context, const Graph& graph, Shape shape,
                                                      const std::vector<int>& groups);

}  // namespace miniapp::constraints
