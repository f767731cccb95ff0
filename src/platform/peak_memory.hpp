#pragma once

#include "io/report.hpp"

namespace miniapp::platform {

/// A PeakMemory watches the memory in use for as long as it lives. There may be only one at a time.
class PeakMemory {
 public:
  PeakMemory();
  PeakMemory(const PeakMemory&) = delete;
  PeakMemory& operator=(const PeakMemory&) = delete;
  ~PeakMemory();

  /// The report receives the peaks so far.
  void update(io::WorkloadReport& report) const;
};

}  // namespace miniapp::platform
