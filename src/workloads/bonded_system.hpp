#pragma once

#include "io/input.hpp"
#include "miniapp/geometry.hpp"
#include "miniapp/topology.hpp"

namespace miniapp::workloads {

/// One step of a constrained simulation, as an input file gives it. Vectors are three numbers per atom.
struct BondedSystem {
  /// Reads and validates.
  static BondedSystem read(const io::Group& group);

  Topology topology;
  Cell box = {};
  double dt = 0;
  std::vector<double> x_before;
  std::vector<double> x_unconstrained;
  std::vector<double> v_unconstrained;  ///< may be empty

  std::int64_t atoms() const { return std::ssize(topology.masses); }

  /// The shortest periodic image of atom i minus atom j. `shift` receives the box vectors that were taken
  /// off.
  Vector3 bond(const std::vector<double>& x, std::array<int, 2> pair, GridShape* shift = nullptr) const;

  /// Copies of the box. A bond that crosses its edge is linked to the right copy of its second atom.
  BondedSystem replicated(GridShape copies) const;

  /// Adds to each copy of the atoms `sign` times its displacement from the first.
  void shift_copies(std::vector<double>& x, GridShape copies, double sign) const;
};

}  // namespace miniapp::workloads
