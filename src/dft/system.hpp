#pragma once

#include "miniapp/structure.hpp"

namespace miniapp::dft {

/// A system has atoms in a cell, and a grid.
struct System {
  Structure structure;
  GridShape grid = {};
  /// Each species has a table of the local pseudopotential plus the Hartree potential of the atom's own
  /// electrons. The atom is neutral, so this has a short range. It is tabulated at the spacing of the
  /// species' orbitals.
  std::vector<std::vector<double>> neutral_atom_potentials;
};

/// The result repeats the cell along each lattice vector. Replica c holds atoms c n to (c + 1) n - 1, in
/// their original order.
System replicated(const System& system, GridShape replicas);

/// The result is the potential of the ions plus the superposed atomic densities, on a box of the grid.
std::vector<double> superposed_potential(const System& system, const GridBox& box);

}  // namespace miniapp::dft
