#pragma once

#include "io/input.hpp"
#include "math/lattice.hpp"
#include "miniapp/topology.hpp"

namespace miniapp::workloads {

/// An input file gives this one step of a constrained simulation. Vectors are three numbers per atom.
struct BondedSystem {
  /// `read` validates what it reads.
  static BondedSystem read(const io::Group& group);
  /// The topology has only the masses and the constraints. `atoms` may be io::any.
  static Topology read_topology(const io::Group& group, std::int64_t atoms);

  Topology topology;
  Cell box = {};
  double dt = 0;
  std::vector<double> x_before;
  std::vector<double> x_unconstrained;
  std::vector<double> v_unconstrained;  ///< It may be empty.

  std::int64_t atoms() const { return std::ssize(topology.masses); }

  /// The bond is the shortest periodic image of the first atom's position minus the second's. `shift`
  /// receives the box vectors that were taken off.
  Vector3 bond(const std::vector<double>& x, std::array<int, 2> pair, GridShape* shift = nullptr) const;

  /// The result counts, for each constraint, the box vectors that lie between its atoms.
  std::vector<GridShape> crossings() const;

  Cell replicated_box(GridShape replicas) const;
};

/// The result is the replica that lies `steps` boxes on from `replica`, periodically.
constexpr std::int64_t replica_beside(const GridShape& replicas, std::int64_t replica,
                                      const GridShape& steps) {
  const GridShape at = point_at(replicas, replica);
  return point_index(replicas, wrap(at[0] + steps[0], replicas[0]), wrap(at[1] + steps[1], replicas[1]),
                     wrap(at[2] + steps[2], replicas[2]));
}

}  // namespace miniapp::workloads
