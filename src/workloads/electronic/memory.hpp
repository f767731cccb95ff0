#pragma once

#include "harness/memory.hpp"
#include "miniapp/structure.hpp"

namespace miniapp::workloads {

/// The number of plane waves is estimated from the sphere's volume, because listing them can take long.
double waves_within(const Cell& cell, double cutoff);

/// The result estimates the elements of a matrix over the overlapping pairs of atoms, in `replicas` of a
/// structure.
double matrix_elements(const Structure& structure, double replicas);

Memory grid_integration_memory(const Settings& settings, const Structure& one_replica, GridShape grid,
                               double replicas, bool cache_values);

/// Real bands keep half of the sphere, so a complex and a real band together have this many coefficients for
/// each plane wave.
constexpr double coefficients_per_wave = 1.5;

/// The estimate covers both plans, for complex and for real bands. `waves` and `bands` count the complex
/// ones.
Memory local_hamiltonian_memory(const Settings& settings, double points, double waves, double bands);

}  // namespace miniapp::workloads
