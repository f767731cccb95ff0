#pragma once

// A back end's power.cpp reads clocks, power and energy. Whatever cannot be read is empty, and nothing here
// changes a setting.

#include <optional>
#include <string>

namespace miniapp::backend {

struct PowerLimits {
  /// The source names the interface that gives the energy and the cap, such as RAPL.
  std::optional<std::string> source = {};
  std::optional<double> cap_watts = {};
  std::optional<double> max_clock_hertz = {};
  std::optional<double> memory_clock_hertz = {};
};

class PowerMeter {
 public:
  virtual ~PowerMeter() = default;

  virtual PowerLimits limits() const = 0;
  virtual std::optional<double> clock_hertz() const = 0;
  /// The energy is a running total from some time in the past.
  virtual std::optional<double> joules() = 0;

  std::optional<double> joules_since(std::optional<double> earlier) {
    const auto now = joules();
    return now && earlier ? std::optional(*now - *earlier) : std::nullopt;
  }
};

/// The meter reads the device that kernels run on.
PowerMeter& power_meter();

}  // namespace miniapp::backend
