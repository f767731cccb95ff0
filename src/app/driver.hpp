#pragma once

#include "app/options.hpp"

namespace miniapp::app {

enum ExitStatus { verified = 0, failed = 1, bad_input = 2, no_resources = 3, internal_error = 4 };

/// `run_program` is the whole program. `adjust` may change the settings before anything runs.
ExitStatus run_program(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& errors,
                       const std::function<void(harness::Settings&)>& adjust);

}  // namespace miniapp::app
