#pragma once

// Linux describes the host, which every build has, whatever its device.

#include "backends/device.hpp"

namespace miniapp::backend {

/// The result is the host's memory, within the limits of the process's control group and of its address
/// space.
Capacity host_memory();

/// The result is the value on a file's first "key: value" line with that key, or is empty.
std::string look_up(const std::string& file, const std::string& key);
/// The key names one of this process's sizes, such as "VmRSS".
std::int64_t process_bytes(const std::string& key);

}  // namespace miniapp::backend
