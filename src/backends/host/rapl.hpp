#pragma once

#include <chrono>
#include <memory>

#include "backends/power.hpp"

namespace miniapp::backend {

/// A counter with a range of 65 kJ takes a minute to wrap around, even at 1 kW.
constexpr std::chrono::seconds rapl_interval{10};

/// The meter reads the processor's packages through RAPL, and its first core's clock. A thread of its own
/// also reads the energy at every interval, so that no counter wraps around unseen, however long a call
/// takes.
std::unique_ptr<PowerMeter> make_rapl_meter(const std::string& sysfs = "/sys",
                                            std::chrono::milliseconds interval = rapl_interval);

}  // namespace miniapp::backend
