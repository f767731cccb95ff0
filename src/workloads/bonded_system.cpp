#include "workloads/bonded_system.hpp"

#include "constraints/graph.hpp"
#include "math/lattice.hpp"

namespace miniapp::workloads {

BondedSystem BondedSystem::read(const io::Group& group) {
  BondedSystem system;
  system.topology.masses = group.array("masses", {io::any}).values;
  const io::Shape vectors{system.atoms(), 3};
  system.x_before = group.array("x_before", vectors).values;
  system.x_unconstrained = group.array("x_unconstrained", vectors).values;
  if (group.has("v_unconstrained")) system.v_unconstrained = group.array("v_unconstrained", vectors).values;
  system.dt = group.array("dt", {}).values.front();
  group.require(system.dt > 0, "dt", "is ", system.dt, ", not positive");
  if (group.has("box")) {
    const auto box = group.array("box", {3, 3}).values;
    for (int n = 0; n < 9; ++n) system.box[n / 3][n % 3] = box[n];
    constraints::validate_box(system.box);
  }

  const auto pairs = group.integers("constraint_pairs", {io::any, 2});
  const auto lengths = group.array("constraint_lengths", {std::ssize(pairs) / 2}).values;
  for (std::size_t c = 0; c < lengths.size(); ++c)
    system.topology.constraints.push_back({{pairs[2 * c], pairs[2 * c + 1]}, lengths[c]});
  const constraints::Graph validated(system.topology);
  for (const auto& [pair, length] : system.topology.constraints) {
    group.require(norm(system.bond(system.x_before, pair)) > 0, "x_before", "atoms ", pair[0], " and ",
                  pair[1], " are in the same place, so their bond has no direction");
  }
  return system;
}

Vector3 BondedSystem::bond(const std::vector<double>& x, std::array<int, 2> pair, GridShape* shift) const {
  Vector3 d{};
  for (int a = 0; a < 3; ++a) d[a] = x[3 * std::size_t(pair[0]) + a] - x[3 * std::size_t(pair[1]) + a];
  for (int k = 2; k >= 0; --k) {
    const double times = box[k][k] == 0 ? 0 : std::round(d[k] / box[k][k]);
    d = d - times * box[k];
    if (shift != nullptr) (*shift)[k] = static_cast<int>(times);
  }
  return d;
}

void BondedSystem::shift_copies(std::vector<double>& x, GridShape copies, double sign) const {
  for (std::int64_t copy = 0; copy < point_count(copies); ++copy) {
    const Vector3 shift = sign * combine(point_at(copies, copy), box);
    for (std::int64_t n = 0; n < 3 * atoms(); ++n) x[copy * 3 * atoms() + n] += shift[n % 3];
  }
}

BondedSystem BondedSystem::replicated(GridShape copies) const {
  BondedSystem whole;
  whole.dt = dt;
  for (int a = 0; a < 3; ++a) whole.box[a] = copies[a] * box[a];
  std::vector<GridShape> shifts(topology.constraints.size());
  for (std::size_t c = 0; c < shifts.size(); ++c) bond(x_before, topology.constraints[c].atoms, &shifts[c]);

  const auto append = [](std::vector<double>& to, const std::vector<double>& from) {
    to.insert(to.end(), from.begin(), from.end());
  };
  for (std::int64_t copy = 0; copy < point_count(copies); ++copy) {
    append(whole.topology.masses, topology.masses);
    append(whole.x_before, x_before);
    append(whole.x_unconstrained, x_unconstrained);
    append(whole.v_unconstrained, v_unconstrained);
    for (std::size_t c = 0; c < shifts.size(); ++c) {
      GridShape other = point_at(copies, copy);
      for (int a = 0; a < 3; ++a) other[a] = wrap(other[a] + shifts[c][a], copies[a]);
      Constraint constraint = topology.constraints[c];
      constraint.atoms[0] += static_cast<int>(copy * atoms());
      constraint.atoms[1] += static_cast<int>(point_index(copies, other[0], other[1], other[2]) * atoms());
      whole.topology.constraints.push_back(constraint);
    }
  }
  shift_copies(whole.x_before, copies, 1);
  shift_copies(whole.x_unconstrained, copies, 1);
  return whole;
}

}  // namespace miniapp::workloads
