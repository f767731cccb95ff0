#pragma once

// The text that a person reads.

#include "io/report.hpp"

namespace miniapp::app {

/// The machine, the back end and the columns' titles.
std::string format_heading(const io::Report& report);
/// A workload's name, kind and sizes, in one line without its end.
std::string format_title(const io::WorkloadReport& workload);
/// That, then a row per kernel, with any failed checks and notes.
std::string format_workload(const io::WorkloadReport& workload);
/// The figures of merit and the verdict.
std::string format_summary(const io::Report& report);

std::string format_bytes(double bytes);

}  // namespace miniapp::app
