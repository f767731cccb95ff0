#pragma once

#include "app/driver.hpp"

namespace miniapp::app {

/// The self-test checks each function of the back end alone, and then each kernel in every variant and
/// precision. It goes on past a failure, and prints a report that says where it ran.
ExitStatus run_self_test(const Options& options, std::ostream& out);

/// The result is the bytes of inputs/self-test.h5.
std::string_view self_test_input();

}  // namespace miniapp::app
