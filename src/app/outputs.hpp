#pragma once

// The report and the results are saved after every workload, so whatever ends a run, what has finished is
// kept.

#include "app/options.hpp"
#include "io/run_report.hpp"

namespace miniapp::app {

/// The check throws InputError unless each output can be written, and is a file of its own.
void check_outputs(const Options& options);

/// A pipe or a device is written only once, when nothing is unfinished.
void save_outputs(const Options& options, const io::Report& report);

}  // namespace miniapp::app
