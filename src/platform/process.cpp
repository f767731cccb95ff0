#include "platform/process.hpp"

#include <link.h>
#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <set>

#include "core/require.hpp"

// Null unless the BLAS in the process is OpenBLAS.
extern "C" {
[[gnu::weak]] int openblas_get_num_threads();
[[gnu::weak]] void openblas_set_num_threads(int);
}

namespace miniapp::workloads {

namespace {

namespace fs = std::filesystem;

constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

/// The value on the first "key: value" line with that key, or nothing.
std::string look_up(const std::string& file, const std::string& key) {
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

std::int64_t own_bytes(const std::string& key) { return kibibytes(look_up("/proc/self/status", key), 0); }

/// The tightest limit from the process's control group upwards, which is how batch systems ration memory.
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

/// In the kernel's own notation, as in "0-3,8".
std::string cpu_list(const std::vector<int>& cpus) {
  std::string list;
  for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
    list += text(list.empty() ? "" : ",", cpus[first], last > first ? text("-", cpus[last]) : "");
  }
  return list;
}

/// The CPUs of the same physical core, or nothing if Linux does not say.
std::string siblings_of(int cpu) {
  return look_up(text("/sys/devices/system/cpu/cpu", cpu, "/topology/thread_siblings_list"), "");
}

}  // namespace

Capacity host_memory() {
  Capacity memory{kibibytes(look_up("/proc/meminfo", "MemTotal"), unlimited),
                  kibibytes(look_up("/proc/meminfo", "MemAvailable"), unlimited)};
  const auto limit_to = [&](std::int64_t limit, std::int64_t used) {
    memory = {std::min(memory.total, limit), std::clamp<std::int64_t>(limit - used, 0, memory.available)};
  };
  limit_to(control_group_limit(), own_bytes("VmRSS"));
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
    limit_to(static_cast<std::int64_t>(space.rlim_cur), own_bytes("VmSize"));
  return memory;
}

std::int64_t peak_resident_bytes() { return std::max(own_bytes("VmHWM"), own_bytes("VmRSS")); }

void reset_peak_resident_bytes() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  std::ofstream("/proc/self/clear_refs") << 5;
}

std::string host_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

std::string processor_name() {
  const std::string name = look_up("/proc/cpuinfo", "model name");
  return name.empty() ? "unknown processor" : name;
}

std::vector<std::string> shared_objects() {
  std::vector<std::string> names;
  const auto add = [](dl_phdr_info* object, std::size_t, void* out) {
    std::error_code no_file;
    const fs::path file = fs::canonical(object->dlpi_name, no_file);
    if (!no_file) static_cast<std::vector<std::string>*>(out)->push_back(file.filename());
    return 0;
  };
  dl_iterate_phdr(add, &names);
  std::ranges::sort(names);
  return names;
}

std::vector<int> allowed_cpus() {
  cpu_set_t set{};
  sched_getaffinity(0, sizeof set, &set);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
  }
  return cpus;
}

void limit_blas_threads(int most) {
  if (openblas_get_num_threads != nullptr && openblas_get_num_threads() > most)
    openblas_set_num_threads(most);
}

io::Binding describe_binding(const std::vector<std::vector<int>>& threads) {
  io::Binding binding{.cpus = {}, .bound = true};
  for (const std::vector<int>& cpus : threads) {
    const std::string& list = binding.cpus.emplace_back(cpu_list(cpus));
    const bool one_core = cpus.size() == 1 || (!cpus.empty() && list == siblings_of(cpus.front()));
    binding.bound = binding.bound && one_core && std::ranges::count(threads, cpus) <= std::ssize(cpus);
  }
  return binding;
}

io::Rank describe_process(const std::vector<std::vector<int>>& threads) {
  std::set<int> cpus, cores;
  for (const std::vector<int>& own : threads) cpus.insert(own.begin(), own.end());
  for (const int cpu : cpus) {
    const std::string siblings = siblings_of(cpu);
    cores.insert(siblings.empty() ? cpu : std::stoi(siblings));
  }
  return {host_name(),
          "",
          "",
          cpu_list({cpus.begin(), cpus.end()}),
          {cores.begin(), cores.end()},
          static_cast<int>(threads.size())};
}

}  // namespace miniapp::workloads
