#pragma once

// The report and the results are saved after every workload, so whatever ends a run, what has finished is
// kept.

#include "app/options.hpp"
#include "io/run_report.hpp"

namespace miniapp::app {

/// The check throws InputError unless each output is a file of its own, would replace nothing but its own
/// kind, and can be written. A dry run leaves out the last, since it may be on another machine.
void check_outputs(const Options& options);

/// All ranks call this together. A stream is written only once, when nothing is unfinished.
void save_outputs(const Options& options, const io::Report& report);

}  // namespace miniapp::app
