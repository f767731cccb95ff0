#pragma once

// What a run found. The terminal, the JSON report and the results file are views of this.

#include <optional>

#include "io/array.hpp"

namespace miniapp::io {

struct Check {
  std::string name;
  double error = 0;
  double tolerance = 0;

  /// Never true of a NaN.
  bool passed() const;
};

struct Timing {
  double median = 0, min = 0, max = 0;
};

struct KernelReport {
  std::string name;
  std::string variant;
  std::string precision;
  double flops = 0;  ///< per call, as the problem needs them
  double bytes = 0;
  double setup_seconds = 0;  ///< of its plan
  std::int64_t cache_bytes = 0;
  int calls = 0;
  Timing seconds = {};
  std::vector<Check> checks = {};

  /// A kernel that nothing has checked has not passed.
  bool verified() const;
};

struct Rate {
  double value = 0;
  std::string unit;
  std::string variant;
};

/// Sizes by name. Most are one number; a grid is three.
using Problem = std::map<std::string, std::vector<std::int64_t>>;

struct WorkloadReport {
  std::string name;
  std::string kind;
  Problem problem;
  double seconds = 0;
  std::int64_t peak_bytes = 0;
  std::vector<KernelReport> kernels = {};
  std::vector<std::string> notes = {};
  Arrays results = {};
  std::optional<Rate> figure_of_merit = {};

  bool verified() const;
};

struct Machine {
  std::string device;
  std::string back_end;
  std::string kokkos_version;
  std::string fft_library;
  int threads = 0;  ///< on the host
  bool on_host = true;
  double copy_bytes_per_second = 0;
};

struct Report {
  std::string input;
  Machine machine;
  std::vector<WorkloadReport> workloads = {};
  std::map<std::string, int> launch_parameters = {};

  bool verified() const;
};

}  // namespace miniapp::io
