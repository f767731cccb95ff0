#pragma once

#include "comm/transport.hpp"
#include "io/run_report.hpp"

namespace miniapp::platform {

/// Describes the machine, and measures its copy bandwidth and its rate of matrix products, on all ranks at
/// once.
io::Machine measure_machine(Transport* ranks);

}  // namespace miniapp::platform
