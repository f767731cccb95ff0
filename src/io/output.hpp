#pragma once

// These functions write a run's files. Each file appears whole or not at all; a failure throws InputError.

#include "comm/transport.hpp"
#include "io/run_report.hpp"

namespace miniapp::io {

void write_json_report(const std::string& file, const Report& report);
/// All ranks call this together. The first writes, and the others send it their rows a few at a time.
void write_results(const std::string& file, const Report& report, Transport* ranks);
/// The file holds extended XYZ frames, in Angstrom, of the workloads that have a result `trajectory`. If none
/// has, nothing is written, and the result is false.
bool write_trajectory(const std::string& file, const Report& report);

// These functions bound the memory that writing takes, beside the arrays.
double memory_to_write_results();
double memory_to_write_trajectory(double array_bytes);

}  // namespace miniapp::io
