#include "io/run_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace miniapp::io {

namespace {

/// A kernel's timings are noisy if their interquartile range exceeds this share of the median.
constexpr double most_spread = 0.1;

std::vector<std::string> fast_math_flags(const std::string& flags) {
  std::vector<std::string> found;
  for (const char* flag :
       {"-Ofast", "-ffast-math", "-funsafe-math-optimizations", "-fassociative-math", "-freciprocal-math",
        "-fno-signed-zeros", "-fapprox-func", "-ffp-model=fast", "-fp-model=fast", "-use_fast_math",
        "-use-fast-math", "-ftz=true", "-prec-div=false", "-prec-sqrt=false"}) {
    if (flags.find(flag) != std::string::npos) found.emplace_back(flag);
  }
  return found;
}

/// GCC's runtime binds the main thread as it is loaded, and LLVM's or Intel's then sees only that place.
bool has_two_openmp_runtimes(const Machine& machine) {
  const auto has = [&](const char* library) {
    return std::ranges::any_of(machine.shared_objects,
                               [&](const std::string& name) { return name.starts_with(library); });
  };
  return has("libgomp") && (has("libomp.") || has("libomp-") || has("libiomp5"));
}

/// The text names the ranks that share a resource with another on their host, or counts them if they are
/// many.
template <class Resources>
std::string ranks_that_share(const std::vector<Rank>& ranks, const Resources& resources_of) {
  std::map<std::string, std::vector<std::size_t>> users;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    for (const auto& resource : resources_of(ranks[rank]))
      users[fmt::format("{} {}", ranks[rank].host, resource)].push_back(rank);
  }
  std::set<std::size_t> sharing;
  for (const auto& [resource, some] : users) {
    if (some.size() > 1) sharing.insert(some.begin(), some.end());
  }
  constexpr std::size_t most_listed = 8;
  if (sharing.size() > most_listed) return fmt::format("{} ranks", sharing.size());
  return sharing.empty() ? "" : fmt::format("ranks {}", fmt::join(sharing, ", "));
}

}  // namespace

Roofline Machine::roofline(const KernelReport& kernel) const {
  const bool single_or_lower = kernel.precision == "single" || kernel.precision == "half";
  const double memory_seconds = kernel.bytes / copy_bytes_per_second;
  const double compute_seconds =
      kernel.flops / (single_or_lower ? single_flops_per_second : double_flops_per_second);
  const double concurrent_copies = copies ? static_cast<double>(ranks.size()) : 1;
  return {concurrent_copies * std::max(memory_seconds, compute_seconds) / kernel.seconds.median,
          memory_seconds >= compute_seconds};
}

bool Report::verified() const {
  return !workloads.empty() && unfinished.empty() &&
         std::ranges::all_of(workloads, &WorkloadReport::verified);
}

std::vector<std::string> warnings_about(const Report& report, const std::string& compiler_flags) {
  std::vector<std::string> found;
  if (const auto flags = fast_math_flags(compiler_flags); !flags.empty())
    found.push_back(
        fmt::format("built with fast-math flags, which change the arithmetic: {}", fmt::join(flags, " ")));
  const Machine& machine = report.machine;
  if (machine.on_host && machine.threads > 1 && !machine.binding.bound) {
    found.push_back(
        fmt::format("the {} threads are not bound to a core each{}", machine.threads,
                    machine.back_end == "OpenMP" ? "; set OMP_PROC_BIND=spread OMP_PLACES=cores" : ""));
  }
  if (machine.on_host && machine.blas_threads.value_or(machine.threads) < machine.threads) {
    found.push_back(
        fmt::format("BLAS uses only {} of the {} threads, which slows the SCFs and lowers the matrix rate; "
                    "see \"The host's BLAS\" in docs/building.md",
                    *machine.blas_threads, machine.threads));
  }
  if (has_two_openmp_runtimes(machine)) {
    found.emplace_back(
        "GCC's OpenMP runtime is loaded beside another, so binding puts every thread in one place; "
        "see \"One OpenMP runtime\" in docs/building.md");
  }
  if (const auto some = ranks_that_share(machine.ranks, [](const Rank& rank) { return rank.cores; });
      !some.empty())
    found.push_back(some + " share cores; have the launcher bind each rank to cores of its own");
  const auto gpu = [](const Rank& rank) {
    return std::vector(rank.device_id.empty() ? 0 : 1, rank.device_id);
  };
  if (const auto some = ranks_that_share(machine.ranks, gpu); !some.empty())
    found.push_back(some + " share a device; start one rank for each");
  for (const WorkloadReport& workload : report.workloads) {
    std::vector<std::string> noisy;
    for (const KernelReport& kernel : workload.kernels) {
      if (kernel.seconds.spread > most_spread)
        noisy.push_back(
            fmt::format("{} ({}) {:.0f}%", kernel.name, kernel.variant, 100 * kernel.seconds.spread));
    }
    if (!noisy.empty())
      found.push_back(fmt::format("noisy timings in {}, by interquartile range: {}", workload.name,
                                  fmt::join(noisy, ", ")));
  }
  return found;
}

}  // namespace miniapp::io
