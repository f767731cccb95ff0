#pragma once

#include "harness/workload.hpp"

namespace miniapp::workloads {

/// The result is a workload of whichever kind the group names. It keeps a reference to the settings.
std::unique_ptr<Workload> read_workload(const io::Group& group, const Settings& settings);

}  // namespace miniapp::workloads
