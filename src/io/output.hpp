#pragma once

// These functions write a run's files. Each file appears whole or not at all; a failure throws InputError.

#include "io/run_report.hpp"

namespace miniapp::io {

/// A stream is a pipe or a device, such as /dev/stdout. It cannot be replaced, so it is written directly.
bool is_stream(const std::string& file);

/// A run calls this before any work, to learn whether it could write the file. An existing file is left
/// alone.
void check_writable(const std::string& file);

void write_json_report(const std::string& file, const Report& report);
void write_results(const std::string& file, const Report& report);
/// The file holds extended XYZ frames, in Angstrom, of the workloads that have a result `trajectory`. If none
/// has, nothing is written.
void write_trajectory(const std::string& file, const Report& report);

}  // namespace miniapp::io
