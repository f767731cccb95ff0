#pragma once

// A kind estimates the memory that its plans take at their peak from the problem's sizes alone. The estimates
// follow the plans' layouts, and tests/python/test_memory.py holds them against what runs really take.

#include "harness/workload.hpp"

namespace miniapp::harness {

/// Gives the largest estimate over the variants asked for. `of_variant` is told whether one is `parent`.
Memory largest_over_variants(const Settings& settings, const std::function<Memory(bool parent)>& of_variant);

/// Gives the size of a workspace that the named launch parameter sets, and that is `mebibytes` by default.
double workspace_bytes(const Settings& settings, const std::string& parameter, int mebibytes);

}  // namespace miniapp::harness
