#pragma once

// Clocks, power and energy. Whatever cannot be read is empty, and nothing here changes a setting.

#include <memory>

#include "io/run_report.hpp"

namespace miniapp::workloads {

class PowerMeter {
 public:
  virtual ~PowerMeter() = default;

  virtual io::PowerLimits limits() const = 0;
  virtual std::optional<double> clock_hertz() const = 0;
  /// A running total, from some time in the past.
  virtual std::optional<double> joules() = 0;

  std::optional<double> joules_since(std::optional<double> earlier) {
    const auto now = joules();
    return now && earlier ? std::optional(*now - *earlier) : std::nullopt;
  }
};

/// An NVIDIA GPU, through the driver's management library if that is installed.
std::unique_ptr<PowerMeter> make_nvml_meter(const std::string& pci_bus_id);

/// The processor's packages through RAPL, and its first core's clock.
std::unique_ptr<PowerMeter> make_rapl_meter(const std::string& sysfs = "/sys");

}  // namespace miniapp::workloads
