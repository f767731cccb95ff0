#pragma once

// The files that a run writes. Each appears whole or not at all; a failure throws InputError.

#include "io/report.hpp"

namespace miniapp::io {

/// Finds out, before any work is done, whether a file could be written there. Leaves an existing file alone.
void check_writable(const std::string& file);

void write_json_report(const std::string& file, const Report& report);
void write_results(const std::string& file, const Report& report);

}  // namespace miniapp::io
