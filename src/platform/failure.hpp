#pragma once

#include <exception>

namespace miniapp::platform {

/// A failure is the fault of what the user gave, of the machine's memory or device, or of this program.
enum class Fault { input, machine, program };

Fault fault_of(const std::exception& error);

}  // namespace miniapp::platform
