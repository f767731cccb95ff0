#pragma once

// Estimates of the memory that each family's plan takes at its peak, from the problem's sizes alone. They
// follow the plans' own layouts, and tests/python/test_memory.py holds them against what runs really take.

#include "harness/workload.hpp"
#include "miniapp/structure.hpp"
#include "miniapp/topology.hpp"

namespace miniapp::io {

inline Memory operator+(const Memory& a, const Memory& b) { return {a.device + b.device, a.host + b.host}; }

}  // namespace miniapp::io

namespace miniapp::workloads {

/// From the sphere's volume, because listing its plane waves can take long.
double waves_within(const Cell& cell, double cutoff);

/// The elements of a matrix over the overlapping pairs of atoms, in `replicas` of a structure.
double matrix_elements(const Structure& structure, double replicas);

// Each is the largest over the variants asked for.

Memory lincs_memory(const Settings& settings, const Topology& one_replica, double replicas);
Memory grid_integration_memory(const Settings& settings, const Structure& one_replica, GridShape grid,
                               double replicas, bool cache_values);
/// Of the two plans, for complex and real bands. `waves` and `bands` are the complex ones'.
Memory local_hamiltonian_memory(const Settings& settings, double points, double waves, double bands);

}  // namespace miniapp::workloads
