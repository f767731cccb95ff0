#pragma once

// The host and this process, as Linux describes them.

#include "io/run_report.hpp"

namespace miniapp::workloads {

struct Capacity {
  std::int64_t total = 0;
  std::int64_t available = 0;  ///< how much more this process could have
};

/// Within the limits of the process's control group and of its address space.
Capacity host_memory();

/// The most that has been resident since the last reset.
std::int64_t peak_resident_bytes();
void reset_peak_resident_bytes();

std::string host_name();
std::string processor_name();
/// The file names of the shared libraries in the process, which hold their versions.
std::vector<std::string> shared_objects();

/// Where the calling thread may run.
std::vector<int> allowed_cpus();

/// OpenBLAS otherwise takes every core, however few threads the back end has. Other libraries are left alone.
void limit_blas_threads(int most);

// From each thread's allowed CPUs.
io::Binding describe_binding(const std::vector<std::vector<int>>& threads);
/// Fills in all but the device and its rate.
io::Rank describe_process(const std::vector<std::vector<int>>& threads);

}  // namespace miniapp::workloads
