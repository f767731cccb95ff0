#pragma once

// The machine and the Kokkos runtime, for code that is compiled without Kokkos.

#include "comm/transport.hpp"
#include "platform/process.hpp"

namespace miniapp::workloads {

/// Keeps Kokkos initialised while it lives, unless something else already does.
class Runtime {
 public:
  /// Throws ResourceError if there is no device that this build can use, and InputError for an unknown
  /// argument. One with a value that Kokkos rejects ends the program, with status 2.
  /// Ranks on one host take its devices in turn, and by default divide any CPUs that they have in common.
  explicit Runtime(std::vector<std::string> kokkos_arguments, Transport* ranks = nullptr);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

 private:
  bool m_owner;
};

/// The name of the execution space, as in "OpenMP".
std::string back_end();

/// Watches the memory in use for as long as it lives. There may be only one at a time.
class PeakMemory {
 public:
  PeakMemory();
  PeakMemory(const PeakMemory&) = delete;
  PeakMemory& operator=(const PeakMemory&) = delete;
  ~PeakMemory();

  /// Gives the report the peaks so far.
  void update(io::WorkloadReport& report) const;
};

/// Describes the machine, and measures its copy bandwidth and its rate of matrix products, on all ranks at
/// once.
io::Machine measure_machine(Transport* ranks);

}  // namespace miniapp::workloads
