#pragma once

#include "harness/memory.hpp"
#include "miniapp/structure.hpp"

namespace miniapp::workloads {

/// The number of plane waves is estimated from the sphere's volume, because listing them can take long.
double waves_within(const Cell& cell, double cutoff);

/// This estimates the largest of the ranks' GridParts, if the atoms are spread evenly.
struct LargestPart {
  LargestPart(const Structure& one_replica, GridShape grid, GridShape replicas, int ranks);

  GridShape box = {};
  double points = 0;
  double held = 0, owned = 0;  ///< These count the elements of a matrix.

  /// A matrix takes this much to reach its owners, or to come from them.
  double exchanged_bytes() const { return sizeof(double) * (held - owned); }
};

/// The estimate covers the plan and its part.
Memory grid_integration_memory(const Settings& settings, const Structure& one_replica, GridShape grid,
                               GridShape replicas, bool cache_values);

/// Real bands keep half of the sphere, so a complex and a real band together have this many coefficients for
/// each plane wave.
constexpr double coefficients_per_wave = 1.5;

/// The estimate covers both plans, for complex and for real bands. `waves` and `bands` count the complex
/// ones.
Memory local_hamiltonian_memory(const Settings& settings, double points, double waves, double bands);

}  // namespace miniapp::workloads
