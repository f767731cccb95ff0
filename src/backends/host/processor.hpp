#pragma once

#include <string>

namespace miniapp::backend {

/// The name is that of the first processor that Linux lists.
std::string processor_name(const std::string& cpuinfo = "/proc/cpuinfo");

}  // namespace miniapp::backend
