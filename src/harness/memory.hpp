#pragma once

// A kind estimates the memory that its plans take at their peak from the problem's sizes alone. The estimates
// follow the plans' layouts, and tests/python/test_memory.py holds them against what runs really take.

#include "harness/workload.hpp"

namespace miniapp::harness {

/// The result is the largest estimate over the variants asked for. `of_variant` is told if one is `parent`.
Memory largest_over_variants(const Settings& settings, const std::function<Memory(bool parent)>& of_variant);

/// The named launch parameter sets the size of a workspace, which is `mebibytes` by default.
double workspace_bytes(const Settings& settings, const std::string& parameter, int mebibytes);

}  // namespace miniapp::harness
