#pragma once

// An orbital's slope jumps to zero at its cutoff, however slightly. Round numbers in a structure put grid
// points exactly there, and rounding then decides whether such a point has that slope.

#include "workloads/grid_integration/term_sizes.hpp"

namespace miniapp::workloads {

struct CutoffPoint {
  int atom;
  std::int64_t index;
  double gap;  ///< The point is this many bohr from the atom's cutoff, on either side.
};

/// The result lists this rank's points that can cross an atom's cutoff if it moves by up to `step` along each
/// axis, or if the cell is strained by up to `step` in each component.
std::vector<CutoffPoint> points_near_cutoffs(const OneReplica& one, double step);

struct CutoffAllowance {
  /// With these sizes, a fraction `of_terms` also covers whatever the points on the cutoffs leave undecided.
  std::vector<TermSizes> sizes;
  bool capped = false;  ///< If it is set, they may leave more undecided than any tolerance should allow.
};

CutoffAllowance allow_for_cutoffs(const OneReplica& one, const std::vector<CutoffPoint>& points,
                                  const std::vector<TermSizes>& sizes, double of_terms);

}  // namespace miniapp::workloads
