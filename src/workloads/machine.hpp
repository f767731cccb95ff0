#pragma once

// The machine and the Kokkos runtime, for code that is compiled without Kokkos.

#include "io/report.hpp"

namespace miniapp::workloads {

/// Keeps Kokkos initialised while it lives, unless something else already does.
class Runtime {
 public:
  /// Throws ResourceError if there is no device that this build can use, and InputError for an unknown
  /// argument.
  explicit Runtime(std::vector<std::string> kokkos_arguments);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

 private:
  bool m_owner;
};

/// The name of the execution space, as in "OpenMP".
std::string back_end();

/// Describes the machine, and measures its copy bandwidth.
io::Machine measure_machine();

// These have one definition for CUDA and one for every other back end.

/// Throws ResourceError unless a device is there that the build can use.
void require_device();
std::string device_name();
/// The memory that kernels work in: how much this process has now, and how much more it could have.
std::int64_t memory_in_use();
std::int64_t memory_available();

}  // namespace miniapp::workloads
