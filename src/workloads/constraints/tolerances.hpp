#pragma once

#include <optional>

#include "workloads/constraints/bonded_system.hpp"

namespace miniapp::workloads {

/// These absolute tolerances follow from the rounding of the largest coordinate, up to a cap.
struct LincsTolerances {
  double x, v, projection;
  double virial;                    ///< It is for the mean over the replicas.
  std::optional<std::string> note;  ///< It says why, if the tolerances are at their caps.
};

/// `farthest_given` is the input's largest coordinate, which was rounded in double precision, and
/// `largest_virial` is the largest element of the right virial.
LincsTolerances lincs_tolerances(const BondedSystem& system, GridShape replicas, bool single_precision,
                                 double farthest_given, double largest_virial);

}  // namespace miniapp::workloads
