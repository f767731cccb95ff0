#include "app/kept_results.hpp"

#include <algorithm>

#include "core/host_loops.hpp"
#include "io/output.hpp"

namespace miniapp::app {

namespace {

bool writes_frames(const Options& options, const std::string& kind) {
  return !options.trajectory.empty() && kind == "md";
}

}  // namespace

bool keeps_arrays(const Options& options, const std::string& kind) {
  return !options.output.empty() || writes_frames(options, kind);
}

KeptResults KeptResults::then(const Options& options, const std::string& kind,
                              const harness::Workload& workload) const {
  const double own = keeps_arrays(options, kind) ? workload.result_bytes() : 0;
  KeptResults next{after, after + own, frames + (writes_frames(options, kind) ? own : 0)};
  next.saving = std::max(options.output.empty() ? 0 : io::memory_to_write_results(),
                         io::memory_to_write_trajectory(next.frames));
  return next;
}

io::Memory KeptResults::added_to(io::Memory estimate) const {
  // The estimate has the workload's own results. What else it frees may still be in the heap during the save.
  (device_is_host() ? estimate.device : estimate.host) += before + saving;
  return estimate;
}

}  // namespace miniapp::app
