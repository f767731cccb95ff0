#pragma once

// Linux describes this process: its memory, its libraries and where its threads may run.

#include "io/run_report.hpp"

namespace miniapp::platform {

/// The peak is the most memory that has been resident since the last reset.
std::int64_t peak_resident_bytes();
void reset_peak_resident_bytes();

std::string host_name();
/// The result lists the process's shared libraries by their file names, which hold their versions.
std::vector<std::string> shared_objects();

/// The calling thread may run on these CPUs.
std::vector<int> allowed_cpus();
/// The process may use these CPUs. They can be more than the main thread's, because under OMP_PROC_BIND the
/// OpenMP runtime binds that thread to one place before the program starts.
std::vector<int> cpus_of_process();
/// The calling thread, and those that it starts from now on, may then run on all of the process's CPUs.
void unbind_thread();

// In these two functions, `threads` holds each thread's allowed CPUs.
io::Binding describe_binding(const std::vector<std::vector<int>>& threads);
/// The result lacks only the device and its copy bandwidth.
io::Rank describe_process(const std::vector<std::vector<int>>& threads);

}  // namespace miniapp::platform
