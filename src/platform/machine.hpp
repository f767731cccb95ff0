#pragma once

#include "comm/transport.hpp"
#include "io/run_report.hpp"

namespace miniapp::platform {

/// All ranks call this together, to describe the machine and to measure its copy bandwidth and its rate of
/// matrix products.
io::Machine measure_machine(Transport* ranks);

}  // namespace miniapp::platform
