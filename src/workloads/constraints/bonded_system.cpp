#include "workloads/constraints/bonded_system.hpp"

#include "math/box.hpp"
#include "math/constraint_graph.hpp"

namespace miniapp::workloads {

namespace {

/// No positions can satisfy three constraints of which one is longer than the other two together.
void refuse_open_triangles(const io::Group& group, const constraints::Graph& graph) {
  constexpr double rounding =
      1e-6;  // A straight triangle's lengths may have been stored in single precision.
  const std::vector<Constraint>& all = graph.topology().constraints;
  std::vector<int> bond_to_first(graph.topology().masses.size(), -1);
  for (const auto& [pair, length] : all) {
    const auto [first, second] = pair;
    for (const int c : graph.constraints_of(first)) bond_to_first[graph.other_atom(c, first)] = c;
    for (const int c : graph.constraints_of(second)) {
      const int third = graph.other_atom(c, second), closing = bond_to_first[third];
      if (closing < 0) continue;
      group.require(length <= (1 + rounding) * (all[c].length + all[closing].length), "constraint_lengths",
                    "atoms ", first, ", ", second, " and ", third, " cannot form a triangle, because ",
                    length, " is more than ", all[closing].length, " + ", all[c].length);
    }
    for (const int c : graph.constraints_of(first)) bond_to_first[graph.other_atom(c, first)] = -1;
  }
}

}  // namespace

Topology BondedSystem::read_topology(const io::Group& group, std::int64_t atoms) {
  Topology topology{group.array("masses", {atoms}).values, {}};
  const auto pairs = group.integers("constraint_pairs", {io::any, 2});
  const auto lengths = group.array("constraint_lengths", {std::ssize(pairs) / 2}).values;
  for (std::size_t c = 0; c < lengths.size(); ++c)
    topology.constraints.push_back({{pairs[2 * c], pairs[2 * c + 1]}, lengths[c]});
  const constraints::Graph graph(topology);
  constexpr std::size_t most_bonds = 256;  // The work of coupling an atom's bonds grows as their cube.
  for (int atom = 0; atom < std::ssize(topology.masses); ++atom) {
    group.require(graph.constraints_of(atom).size() <= most_bonds, "constraint_pairs", "atom ", atom, " has ",
                  graph.constraints_of(atom).size(), " constraints, more than the limit of ", most_bonds);
  }
  refuse_open_triangles(group, graph);
  return topology;
}

BondedSystem BondedSystem::read(const io::Group& group) {
  BondedSystem system;
  system.topology = read_topology(group, io::any);
  const io::Shape vectors{system.atoms(), 3};
  system.x_before = group.array("x_before", vectors).values;
  system.x_unconstrained = group.array("x_unconstrained", vectors).values;
  if (group.has("v_unconstrained")) system.v_unconstrained = group.array("v_unconstrained", vectors).values;
  system.dt = group.array("dt", {}).values.front();
  group.require(system.dt > 0, "dt", "is ", system.dt, ", not positive");
  if (group.has("box")) {
    const auto box = group.array("box", {3, 3}).values;
    for (int n = 0; n < 3 * 3; ++n) system.box[n / 3][n % 3] = box[n];
    validate_box(system.box);
  }

  for (const auto& [pair, length] : system.topology.constraints) {
    group.require(norm(system.bond(system.x_before, pair)) > 0, "x_before", "atoms ", pair[0], " and ",
                  pair[1], " are in the same place, so their bond has no direction");
  }
  return system;
}

Vector3 BondedSystem::bond(const std::vector<double>& x, std::array<int, 2> pair, GridShape* shift) const {
  Vector3 d{};
  for (int a = 0; a < 3; ++a) d[a] = x[3 * std::size_t(pair[0]) + a] - x[3 * std::size_t(pair[1]) + a];
  const auto taken = Box<double>(box).to_minimum_image(d);
  constexpr double most_rows = 1e9;  // An int can hold this many box vectors.
  for (int k = 0; k < 3 && shift != nullptr; ++k)
    (*shift)[k] = static_cast<int>(std::fmax(-most_rows, std::fmin(taken[k], most_rows)));
  return d;
}

std::vector<GridShape> BondedSystem::crossings() const {
  std::vector<GridShape> shifts(topology.constraints.size());
  for (std::size_t c = 0; c < shifts.size(); ++c) bond(x_before, topology.constraints[c].atoms, &shifts[c]);
  return shifts;
}

Cell BondedSystem::replicated_box(GridShape replicas) const {
  return {replicas[0] * box[0], replicas[1] * box[1], replicas[2] * box[2]};
}

}  // namespace miniapp::workloads
