#pragma once

// A whole run: its workloads, and the evidence of where and how they ran.

#include "backends/power.hpp"
#include "io/report.hpp"

namespace miniapp::io {

struct Binding {
  std::vector<std::string> cpus;  ///< where each host thread may run, as in "0-3,8"
  bool bound = false;             ///< whether each keeps to one core, and has a CPU to itself
};

struct Roofline {
  double fraction = 0;
  bool memory_bound = true;
};

struct Rank {
  std::string host;
  std::string device;
  std::string device_id;   ///< empty if kernels run on the host
  std::string cpus;        ///< where any of its threads may run
  std::vector<int> cores;  ///< the same, as the first CPU of each physical core
  int threads = 0;
  double copy_bytes_per_second = 0;  ///< while the others copy too
};

/// As rank 0 sees it, but for the rates, which are those of all ranks together.
struct Machine {
  std::string device;
  std::string host;
  std::string processor;
  std::string back_end;
  bool on_host = true;
  std::int64_t memory_bytes = 0;
  int threads = 0;  ///< on the host
  Binding binding;
  backend::PowerLimits power;
  double copy_bytes_per_second = 0;
  double double_flops_per_second = 0;  ///< in a large matrix product
  double single_flops_per_second = 0;
  std::vector<Rank> ranks = {};
  bool copies = false;  ///< whether each rank runs a copy of each problem, whose work is counted once

  // The software that is running on it.
  std::string kokkos_configuration;
  std::map<std::string, std::string> libraries;  ///< their versions; "Kokkos" and "FFT" are among them
  std::vector<std::string> shared_objects;

  /// The time that the copy or the matrix product would take over the kernel's work, whichever is longer, as
  /// a fraction of the kernel's own.
  Roofline roofline(const KernelReport& kernel) const;
};

struct Report {
  std::string input;
  std::string precision;  ///< as asked for
  Machine machine;
  double tuning_seconds = 0;  ///< for each plan; 0 if tuning is off
  std::string tuning_cache = {};
  std::vector<WorkloadReport> workloads = {};
  std::vector<std::string> unfinished = {};  ///< the workloads that have yet to run
  std::map<std::string, int> launch_parameters = {};
  std::vector<std::string> warnings = {};

  bool verified() const;
};

/// Reasons to distrust a run's figures: noisy timings, unbound threads, ranks that share cores or a device,
/// and compiler flags that change arithmetic.
std::vector<std::string> warnings_about(const Report& report, const std::string& compiler_flags);

}  // namespace miniapp::io
