#pragma once

#include <vector>

#include "miniapp/geometry.hpp"

namespace miniapp {

/// The table holds R(r) at r = 0, spacing, 2 spacing, ... Times the real spherical harmonics it makes 2 l + 1
/// orbitals, in the order m = 0, +1, -1, +2, -2, ... and with ABACUS's signs.
struct RadialFunction {
  int l = 0;  ///< 0 to 4
  std::vector<double> values;
};

/// A species holds the orbitals of one element. They are zero from the last tabulated radius on.
struct Species {
  double spacing = 0;                     ///< bohr
  std::vector<RadialFunction> functions;  ///< They have one length, and are in order of l.

  int orbitals() const;
  double cutoff() const;
};

struct Atom {
  int species = 0;
  Vector3 position = {};  ///< It is in bohr, and may lie outside the cell.
};

struct Structure {
  Cell cell = {};  ///< bohr
  std::vector<Species> species;
  std::vector<Atom> atoms;
};

}  // namespace miniapp
