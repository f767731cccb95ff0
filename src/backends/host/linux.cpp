#include "backends/host/linux.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>

namespace miniapp::backend {

namespace {

namespace fs = std::filesystem;

constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

std::int64_t kibibytes(const std::string& value, std::int64_t fallback) {
  constexpr int bytes_per_kibibyte = 1024;
  return value.empty() ? fallback : bytes_per_kibibyte * std::stoll(value);
}

/// Batch systems ration memory by control groups. The result is the tightest limit from the process's group
/// upwards.
std::int64_t control_group_limit() {
  std::int64_t tightest = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    fs::path folder = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (const fs::path& step : fs::path(line.substr(line.rfind(':') + 1))) {
      folder /= step.relative_path();
      std::int64_t limit = 0;
      if (std::ifstream(folder / (unified ? "memory.max" : "memory.limit_in_bytes")) >> limit)
        tightest = std::min(tightest, limit);
    }
  }
  return tightest;
}

}  // namespace

std::string look_up(const std::string& file, const std::string& key) {
  std::ifstream in(file);
  for (std::string line; std::getline(in, line);) {
    const std::size_t value = line.find_first_not_of(" \t:", key.size());
    if (line.starts_with(key) && value != std::string::npos) return line.substr(value);
  }
  return {};
}

std::int64_t process_bytes(const std::string& key) { return kibibytes(look_up("/proc/self/status", key), 0); }

Capacity host_memory() {
  Capacity memory{kibibytes(look_up("/proc/meminfo", "MemTotal"), unlimited),
                  kibibytes(look_up("/proc/meminfo", "MemAvailable"), unlimited)};
  const auto limit_to = [&](std::int64_t limit, std::int64_t used) {
    memory = {std::min(memory.total, limit), std::clamp<std::int64_t>(limit - used, 0, memory.available)};
  };
  limit_to(control_group_limit(), process_bytes("VmRSS"));
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
    limit_to(static_cast<std::int64_t>(space.rlim_cur), process_bytes("VmSize"));
  return memory;
}

}  // namespace miniapp::backend
