#pragma once

// Every save writes all the workloads so far, so a rank keeps its arrays on the host until the run ends.

#include "app/options.hpp"

namespace miniapp::app {

/// The result is true if an output needs the arrays among the results of a workload of this kind.
bool keeps_arrays(const Options& options, const std::string& kind);

/// The kept results take these bytes around one workload.
struct KeptResults {
  double before = 0;  ///< The earlier workloads' arrays take this much while it runs.
  double after = 0;   ///< Its own arrays have joined them.
  double frames = 0;  ///< This part of `after` is for the trajectory.
  double saving = 0;  ///< The save that follows it takes this much more.

  /// The result describes the workload that runs after this one.
  KeptResults then(const Options& options, const std::string& kind, const harness::Workload& workload) const;

  /// The result is the peak of a rank whose workload has this estimate.
  io::Memory added_to(io::Memory estimate) const;
};

}  // namespace miniapp::app
