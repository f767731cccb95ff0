#pragma once

// These types hold what a workload's run found. The terminal, the JSON report and the results file show them.

#include <array>
#include <optional>

#include "io/array.hpp"

namespace miniapp::io {

struct Check {
  std::string name;
  double error = 0;
  double tolerance = 0;

  /// A NaN never passes.
  bool passed() const;
};

struct Timing {
  double median = 0, min = 0, max = 0;
  double spread = 0;  ///< The spread is the interquartile range over the median.
};

/// `seconds` must hold at least one time.
Timing summarise(std::vector<double> seconds);

/// A breakdown splits a span of time into parts that do not overlap.
struct Breakdown {
  struct Part {
    std::string name;
    double seconds = 0;
    std::int64_t calls = 0;
  };

  double seconds = 0;            ///< This is the length of the whole span.
  std::vector<Part> parts = {};  ///< A breakdown with no parts is not shown.

  /// The part of that name gains one call. A new name appends a part.
  void add(const std::string& name, double part_seconds);
  /// The remainder is the time that is in no part.
  double remainder() const;
};

/// A sustained run is cut into windows, which are equal spans of time.
struct Window {
  double end = 0;      ///< It is in seconds since the first window began.
  double seconds = 0;  ///< The median call took this long.
  std::optional<double> watts = {};
  std::optional<double> clock_hertz = {};
};

struct KernelReport {
  std::string name;
  std::string variant;
  std::string precision;
  double flops = 0;  ///< The problem needs this many per call.
  double bytes = 0;
  double setup_seconds = 0;  ///< The kernel's plan took this long to make.
  std::int64_t cache_bytes = 0;
  std::int64_t calls = 0;
  Timing seconds = {};
  std::vector<double> rank_seconds = {};             ///< Each rank has its own median.
  std::optional<double> communication_seconds = {};  ///< It is per call, and is part of `seconds`.
  double sent_bytes = 0;                             ///< The rank that sends most sends this much in a call.
  Breakdown breakdown = {};
  std::vector<Window> windows = {};  ///< Only a sustained run has windows.
  std::vector<Check> checks = {};

  /// A kernel that nothing has checked has not passed.
  bool verified() const;
  /// The sag is the share of the first window's rate that the last window has lost.
  double sag() const;
};

struct Quantity {
  double value = 0;
  std::string unit = {};
};

struct Rate {
  double value = 0;
  std::string unit;
  std::string variant;
  std::vector<std::string> kernels = {};  ///< The rate is over the time of these kernels.
  Quantity for_users = {};  ///< It is the same rate in the terms of the parent's users, if it has a unit.
};

/// A TuningReport records the launch parameters that the tuner gave one plan.
struct TuningReport {
  std::string kernels;
  std::string variant;
  std::map<std::string, int> parameters;
  bool cached = false;
  bool complete = false;  ///< A complete search ended before its time ran out.
  int trials = 0;
  double seconds = 0;
};

/// Memory counts bytes that are in use at the same time.
struct Memory {
  double device = 0;  ///< Kernels work in this memory, which on a CPU is the host's too.
  double host = 0;    ///< The host holds this much in addition.

  Memory operator+(const Memory& other) const { return {device + other.device, host + other.host}; }
};

/// For each kernel by name, the rank that sends most sends this many bytes in a call.
using Traffic = std::map<std::string, double>;

/// A problem is described by named sizes. Most are one number; a grid is three.
using Problem = std::map<std::string, std::vector<std::int64_t>>;

struct WorkloadReport {
  std::string name;
  std::string kind;
  Problem problem;
  std::string problem_hash = {};
  std::array<int, 3> replicate = {1, 1, 1};  ///< It is the input's replication times the user's.
  Memory estimate = {};                      ///< On a CPU, all of it is under `device`.
  Traffic estimated_traffic = {};            ///< It is empty unless ranks share the problem.
  double seconds = 0;
  std::int64_t peak_bytes = 0;
  std::int64_t peak_host_bytes = 0;
  std::optional<double> joules = {};
  std::optional<double> clock_hertz = {};  ///< It is the lowest reading after any timed kernel.
  std::vector<KernelReport> kernels = {};
  std::vector<TuningReport> tuning = {};
  std::vector<std::string> notes = {};
  Arrays results = {};
  std::vector<Rate> figures_of_merit = {};  ///< Each variant that ran has one, if all verified.

  bool verified() const;
  /// The result is the highest figure of merit, or null if there is none.
  const Rate* figure_of_merit() const;
};

}  // namespace miniapp::io
