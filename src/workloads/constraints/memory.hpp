#pragma once

#include "harness/memory.hpp"
#include "miniapp/topology.hpp"

namespace miniapp::workloads {

/// The result estimates the peak memory of a LINCS plan.
Memory lincs_memory(const Settings& settings, const Topology& one_replica, double replicas);

}  // namespace miniapp::workloads
