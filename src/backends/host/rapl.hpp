#pragma once

#include <memory>

#include "backends/power.hpp"

namespace miniapp::backend {

/// The meter reads the processor's packages through RAPL, and its first core's clock.
std::unique_ptr<PowerMeter> make_rapl_meter(const std::string& sysfs = "/sys");

}  // namespace miniapp::backend
