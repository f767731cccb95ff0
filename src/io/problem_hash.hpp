#pragma once

#include "io/input.hpp"

namespace miniapp::io {

/// The hash is eight hexadecimal digits that identify one replica of a workload's problem, however its file
/// stores the values. docs/running.md gives the definition.
std::string problem_hash(const Group& workload);

/// The result is the CRC-32 of the whole file, in the same form.
std::string file_hash(const std::string& path);

}  // namespace miniapp::io
