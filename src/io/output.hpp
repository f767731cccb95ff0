#pragma once

// These functions write a run's files. Each file appears whole or not at all; a failure throws InputError.

#include "io/run_report.hpp"

namespace miniapp::io {

void write_json_report(const std::string& file, const Report& report);
void write_results(const std::string& file, const Report& report);
/// The file holds extended XYZ frames, in Angstrom, of the workloads that have a result `trajectory`. If none
/// has, nothing is written, and the result is false.
bool write_trajectory(const std::string& file, const Report& report);

// A file is put together in memory. These functions bound what that takes, beside arrays of so many bytes.
double memory_to_write_results(double array_bytes);
double memory_to_write_trajectory(double array_bytes);

}  // namespace miniapp::io
