#pragma once

// Linux describes this process: its memory, its libraries and where its threads may run.

#include "io/run_report.hpp"

namespace miniapp::platform {

/// The most that has been resident since the last reset.
std::int64_t peak_resident_bytes();
void reset_peak_resident_bytes();

std::string host_name();
/// The file names of the shared libraries in the process, which hold their versions.
std::vector<std::string> shared_objects();

/// Where the calling thread may run.
std::vector<int> allowed_cpus();

// From each thread's allowed CPUs.
io::Binding describe_binding(const std::vector<std::vector<int>>& threads);
/// Fills in all but the device and its rate.
io::Rank describe_process(const std::vector<std::vector<int>>& threads);

}  // namespace miniapp::platform
