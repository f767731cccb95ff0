#pragma once

// These functions format the text that a person reads.

#include "io/run_report.hpp"

namespace miniapp::app {

/// The heading gives the machine, the back end and the columns' titles.
std::string format_heading(const io::Report& report);
/// A workload that has not run is shown by its name, kind, sizes, memory and traffic.
std::string format_plan(const io::WorkloadReport& workload, int ranks);
/// A workload that has run gets a row per kernel, with any failed checks and notes.
std::string format_workload(const io::WorkloadReport& workload);
/// The summary gives the figures of merit, any warnings, and the verdict.
std::string format_summary(const io::Report& report);

std::string format_failure(const io::Check& check, const std::string& where = "");
std::string format_bytes(double bytes);
std::string format_memory(const io::Memory& memory);

}  // namespace miniapp::app
