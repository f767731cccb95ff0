#pragma once

// What a workload's run found. The terminal, the JSON report and the results file are views of this.

#include <array>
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
  double spread = 0;  ///< the interquartile range over the median
};

/// There must be at least one.
Timing summarise(std::vector<double> seconds);

/// A span of time, split into parts that do not overlap.
struct Breakdown {
  struct Part {
    std::string name;
    double seconds = 0;
    std::int64_t calls = 0;
  };

  double seconds = 0;            ///< the whole span
  std::vector<Part> parts = {};  ///< with none, nothing is shown

  /// Adds a call to the part of that name, which is appended if it is new.
  void add(const std::string& name, double part_seconds);
  /// The time that is in no part.
  double remainder() const;
};

/// One of the equal spans of time that a sustained run is cut into.
struct Window {
  double end = 0;      ///< seconds since the first began
  double seconds = 0;  ///< of the median call
  std::optional<double> watts = {};
  std::optional<double> clock_hertz = {};
};

struct KernelReport {
  std::string name;
  std::string variant;
  std::string precision;
  double flops = 0;  ///< per call, as the problem needs them
  double bytes = 0;
  double setup_seconds = 0;  ///< of its plan
  std::int64_t cache_bytes = 0;
  std::int64_t calls = 0;
  Timing seconds = {};
  std::optional<double> communication_seconds = {};  ///< per call, and part of `seconds`
  Breakdown breakdown = {};
  std::vector<Window> windows = {};  ///< of a sustained run
  std::vector<Check> checks = {};

  /// A kernel that nothing has checked has not passed.
  bool verified() const;
  /// The share of the first window's rate that the last has lost.
  double sag() const;
};

struct Rate {
  double value = 0;
  std::string unit;
  std::string variant;
  std::vector<std::string> kernels = {};  ///< whose time it is
};

/// The launch parameters that the tuner gave one plan.
struct TuningReport {
  std::string kernels;
  std::string variant;
  std::map<std::string, int> parameters;
  bool cached = false;
  bool complete = false;  ///< whether the search ended before its time did
  int trials = 0;
  double seconds = 0;
};

/// Bytes that are in use at the same time.
struct Memory {
  double device = 0;  ///< where kernels work, which on a CPU is the host too
  double host = 0;    ///< on the host besides

  Memory operator+(const Memory& other) const { return {device + other.device, host + other.host}; }
};

/// Sizes by name. Most are one number; a grid is three.
using Problem = std::map<std::string, std::vector<std::int64_t>>;

struct WorkloadReport {
  std::string name;
  std::string kind;
  Problem problem;
  std::string problem_hash = {};
  std::array<int, 3> replicate = {1, 1, 1};  ///< the input's times the user's
  Memory estimate = {};                      ///< on a CPU, all of it is under `device`
  double seconds = 0;
  std::int64_t peak_bytes = 0;
  std::int64_t peak_host_bytes = 0;
  std::optional<double> joules = {};
  std::optional<double> clock_hertz = {};  ///< the lowest after any timed kernel
  std::vector<KernelReport> kernels = {};
  std::vector<TuningReport> tuning = {};
  std::vector<std::string> notes = {};
  Arrays results = {};
  std::vector<Rate> figures_of_merit = {};  ///< one for each variant that ran, if all verified

  bool verified() const;
  /// The highest of them, or null.
  const Rate* figure_of_merit() const;
};

}  // namespace miniapp::io
