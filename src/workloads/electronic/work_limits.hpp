#pragma once

// Memory grows with the grid, but time also grows with the periodic images that overlap at each point of it.
// These functions throw InputError if a cell is so small, or so crowded, that a run would never end. They
// take one replica, and are quick at any size.

#include "dft/system.hpp"

namespace miniapp::workloads {

/// The limits are on integrating the orbitals over the grid.
void limit_orbital_work(const Structure& structure, GridShape grid);

/// The limits are on adding up the neutral atoms' potentials.
void limit_potential_work(const dft::System& system);

}  // namespace miniapp::workloads
