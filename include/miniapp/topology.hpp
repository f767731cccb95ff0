#pragma once

#include <array>
#include <vector>

namespace miniapp {

/// Two atoms, numbered from 0, and the distance to hold between them.
struct Constraint {
  std::array<int, 2> atoms = {};
  double length = 0;
};

struct Topology {
  std::vector<double> masses;  ///< one per atom
  std::vector<Constraint> constraints;
};

}  // namespace miniapp
