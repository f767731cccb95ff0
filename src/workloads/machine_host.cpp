// The machine as Linux describes it. A GPU back end with no file of its own reports its host in this way.

#include <fstream>
#include <limits>

#include "workloads/machine.hpp"

namespace miniapp::workloads {

namespace {

/// The value on the first "key: value" line with that key, or nothing.
std::string look_up(const char* file, const std::string& key) {
  std::ifstream in(file);
  for (std::string line; std::getline(in, line);) {
    const std::size_t value = line.find_first_not_of(" \t:", key.size());
    if (line.starts_with(key) && value != std::string::npos) return line.substr(value);
  }
  return {};
}

std::int64_t kibibytes(const std::string& value, std::int64_t fallback) {
  return value.empty() ? fallback : 1024 * std::stoll(value);
}

}  // namespace

void require_device() {}

std::string device_name() {
  const std::string name = look_up("/proc/cpuinfo", "model name");
  return name.empty() ? "unknown processor" : name;
}

std::int64_t memory_in_use() { return kibibytes(look_up("/proc/self/status", "VmRSS"), 0); }

std::int64_t memory_available() {
  return kibibytes(look_up("/proc/meminfo", "MemAvailable"), std::numeric_limits<std::int64_t>::max());
}

}  // namespace miniapp::workloads
