#pragma once

#include "miniapp/structure.hpp"

namespace miniapp::dft {

/// Atoms in a cell, and a grid.
struct System {
  Structure structure;
  GridShape grid = {};
  /// Per species: the local pseudopotential plus the Hartree potential of the atom's own electrons. The atom
  /// is neutral, so this has a short range. It is tabulated at the spacing of the species' orbitals.
  std::vector<std::vector<double>> neutral_atom_potentials;
};

/// Replicas of the cell along each lattice vector. Replica c holds atoms c n to (c + 1) n - 1, in their first
/// order.
System replicated(const System& system, GridShape replicas);

/// The potential of the ions plus the superposed atomic densities, on the grid.
std::vector<double> superposed_potential(const System& system);

}  // namespace miniapp::dft
