#pragma once

#include <array>
#include <vector>

namespace miniapp {

/// A constraint holds two atoms, numbered from 0, at a fixed distance.
struct Constraint {
  std::array<int, 2> atoms = {};
  double length = 0;
};

struct Topology {
  std::vector<double> masses;  ///< one per atom
  std::vector<Constraint> constraints;
};

}  // namespace miniapp
