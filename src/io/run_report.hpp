#pragma once

// These types describe a whole run: its workloads, and the evidence of where and how they ran.

#include "backends/power.hpp"
#include "io/report.hpp"

namespace miniapp::io {

struct Binding {
  std::vector<std::string> cpus;  ///< Each host thread may run on its list of CPUs, such as "0-3,8".
  bool bound = false;             ///< Bound threads each keep to one core, and have a CPU to themselves.
};

struct Roofline {
  double fraction = 0;
  bool memory_bound = true;
};

struct Rank {
  std::string host;
  std::string device;
  std::string device_id;   ///< It is empty if kernels run on the host.
  std::string cpus;        ///< The rank's threads may run on these CPUs.
  std::vector<int> cores;  ///< Each physical core of those CPUs is listed by its first CPU.
  int threads = 0;
  double copy_bytes_per_second = 0;  ///< It is measured while the other ranks copy too.
  int local_rank = 0;                ///< It is the rank's place on its host, which chooses its device.
};

/// The machine is described as rank 0 sees it, but the rates are those of all ranks together.
struct Machine {
  std::string device;
  std::string driver = {};  ///< It is empty if the device has none, or will not tell.
  std::string host;
  std::string processor;
  std::string back_end;
  bool on_host = true;
  std::int64_t memory_bytes = 0;
  int threads = 0;                       ///< The host runs this many threads.
  std::optional<int> blas_threads = {};  ///< The host's BLAS and LAPACK run this many.
  Binding binding;
  backend::PowerLimits power;
  double copy_bytes_per_second = 0;
  double double_flops_per_second = 0;  ///< A large matrix product reaches this rate.
  double single_flops_per_second = 0;
  std::vector<Rank> ranks = {};
  bool copies = false;  ///< If true, each rank runs a copy of each problem, whose work is counted once.

  // These members describe the software that is running on the machine.
  std::string kokkos_configuration;
  /// Each library's name maps to its version. "Kokkos" and "FFT" are among the names.
  std::map<std::string, std::string> libraries;
  std::vector<std::string> shared_objects;

  /// The roofline time is that of the kernel's bytes at the copy bandwidth, or of its flops at the matrix
  /// product's rate, whichever is longer. The result gives it as a fraction of the kernel's own time.
  Roofline roofline(const KernelReport& kernel) const;
};

struct Report {
  std::string input;
  std::string precision;  ///< The user asked for this precision.
  Machine machine;
  double tuning_seconds = 0;  ///< Each plan may be tuned for this long. It is 0 if tuning is off.
  std::string tuning_cache = {};
  std::string date = {};  ///< The run started then, in UTC.
  std::vector<std::string> command_line = {};
  std::string input_hash = {};
  std::vector<WorkloadReport> workloads = {};
  std::vector<std::string> unfinished = {};  ///< These workloads have yet to run.
  std::map<std::string, int> launch_parameters = {};
  std::vector<std::string> warnings = {};

  bool verified() const;
};

/// The warnings are reasons to distrust a run's figures: noisy timings, unbound threads, two OpenMP
/// runtimes, ranks that share cores or a device, and compiler flags that change arithmetic.
std::vector<std::string> warnings_about(const Report& report, const std::string& compiler_flags);

}  // namespace miniapp::io
