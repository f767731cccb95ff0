#pragma once

#include <cmath>

#include "harness/memory.hpp"
#include "miniapp/pair_layout.hpp"

namespace miniapp::workloads {

/// The number of plane waves is estimated from the sphere's volume, because listing them can take long.
double waves_within(const Cell& cell, double cutoff);
/// The number of sticks is estimated from its area.
double sticks_within(const Cell& cell, double cutoff);

/// This estimates the largest of the ranks' GridParts, if the atoms are spread evenly.
struct LargestPart {
  LargestPart(const Structure& one_replica, GridShape grid, GridShape replicas, int ranks,
              Sampling sampling = Sampling::gamma);

  GridShape box = {};
  double points = 0;
  double in_own_slab = INFINITY;  ///< Every rank's box has at least this many points in that rank's planes.
  double held = 0, owned = 0;     ///< These count the elements of a matrix.

  /// A matrix takes this much to reach its owners, or to come from them.
  double exchanged_bytes() const { return sizeof(double) * (held - owned); }
};

/// The estimate covers the plan and its part.
Memory grid_integration_memory(const Settings& settings, const Structure& one_replica, GridShape grid,
                               GridShape replicas, bool cache_values, Sampling sampling = Sampling::gamma);

/// Real bands keep half of the sphere, so a complex and a real band together have this many coefficients for
/// each plane wave.
constexpr double coefficients_per_wave = 1.5;

/// These sizes are those of one member of a band group, for complex bands.
struct BandSizes {
  BandSizes(const Cell& cell, GridShape grid, double cutoff, double bands_of_group, int members_of_group);

  double points, waves, bands;
  double stick_points;  ///< A band has this many coefficients once it is transformed along the first axis.
  int members;
};

/// The estimate covers both plans, for complex and for real bands.
Memory local_hamiltonian_memory(const Settings& settings, const BandSizes& own);

/// One transform of these complex or real bands sends this much from a rank, whose reals have `real_bytes`.
double bytes_to_transform(const BandSizes& own, bool real, int real_bytes);

/// The result is the number of ranks in a band group. Transforms are quickest with few. But each group
/// repeats the fields, the tables and the workspace, which more members divide. `memory_with` estimates a
/// rank's peak.
int members_of_band_group(const Settings& settings, std::int64_t bands, int planes,
                          const std::function<Memory(int members)>& memory_with);

}  // namespace miniapp::workloads
