#include "platform/process.hpp"

#include <link.h>
#include <malloc.h>
#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "backends/host/linux.hpp"
#include "core/require.hpp"

// These functions are null unless Kokkos or the BLAS has brought an OpenMP runtime into the process.
extern "C" {
[[gnu::weak]] int omp_get_num_places();
[[gnu::weak]] int omp_get_place_num_procs(int place);
[[gnu::weak]] void omp_get_place_proc_ids(int place, int* cpus);
}

namespace miniapp::platform {

namespace {

namespace fs = std::filesystem;

/// The list is in Linux's own notation, as in "0-3,8".
std::string cpu_list(const std::vector<int>& cpus) {
  std::string list;
  for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
    list += text(list.empty() ? "" : ",", cpus[first], last > first ? text("-", cpus[last]) : "");
  }
  return list;
}

/// Siblings are the CPUs of one physical core. The list is empty if Linux does not give it.
std::string siblings_of(int cpu) {
  return backend::look_up(text("/sys/devices/system/cpu/cpu", cpu, "/topology/thread_siblings_list"), "");
}

}  // namespace

std::int64_t peak_resident_bytes() {
  return std::max(backend::process_bytes("VmHWM"), backend::process_bytes("VmRSS"));
}

void reset_peak_resident_bytes() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  constexpr int reset_peak_rss = 5;  // proc(5) defines this command.
  std::ofstream("/proc/self/clear_refs") << reset_peak_rss;
}

std::string host_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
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

std::vector<int> cpus_of_process() {
  const int places = omp_get_num_places != nullptr ? omp_get_num_places() : 0;
  std::set<int> cpus;
  for (int place = 0; place < places; ++place) {
    std::vector<int> some(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, some.data());
    cpus.insert(some.begin(), some.end());
  }
  return cpus.empty() ? allowed_cpus() : std::vector(cpus.begin(), cpus.end());
}

void unbind_thread() {
  cpu_set_t set{};
  for (const int cpu : cpus_of_process()) CPU_SET(cpu, &set);
  sched_setaffinity(0, sizeof set, &set);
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

}  // namespace miniapp::platform
