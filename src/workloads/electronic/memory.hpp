#pragma once

#include "harness/memory.hpp"
#include "miniapp/structure.hpp"

namespace miniapp::workloads {

/// From the sphere's volume, because listing its plane waves can take long.
double waves_within(const Cell& cell, double cutoff);

/// The elements of a matrix over the overlapping pairs of atoms, in `replicas` of a structure.
double matrix_elements(const Structure& structure, double replicas);

Memory grid_integration_memory(const Settings& settings, const Structure& one_replica, GridShape grid,
                               double replicas, bool cache_values);
/// Of the two plans, for complex and real bands. `waves` and `bands` are the complex ones'.
Memory local_hamiltonian_memory(const Settings& settings, double points, double waves, double bands);

}  // namespace miniapp::workloads
