#pragma once

// Ranks that were to do different things would wait for each other for ever, or give wrong answers. All call
// these checks together, which throw InputError with the difference.

#include "app/jobs.hpp"

namespace miniapp::app {

/// This check comes before any other message between ranks. The options are empty on a rank that was only
/// asked for help. Every rank takes the names of the outputs from the first, which writes them.
void agree_on_options(Transport* ranks, std::optional<Options>& options);

void require_same_jobs(Transport* ranks, const std::vector<Job>& jobs);

}  // namespace miniapp::app
