#include "app/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "io/build_info.hpp"

namespace miniapp::app {

namespace {

constexpr const char* row_format = "  {:<26} {:<9} {:<9} {:>10} {:>9} {:>9}  {}\n";

/// Three significant digits or more, and no exponent.
std::string figure(double value) {
  const int decimals = value > 0 ? std::clamp(2 - static_cast<int>(std::floor(std::log10(value))), 0, 3) : 0;
  return fmt::format("{:.{}f}", value, decimals);
}

/// In the largest of the units, each a thousand times the last, that leaves a whole part.
std::string in_thousands(double value, const std::vector<const char*>& units) {
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  return fmt::format("{} {}", figure(value), units[unit]);
}

std::string format_seconds(double seconds) { return in_thousands(seconds * 1e6, {"us", "ms", "s"}); }

std::string format_kernel(const io::KernelReport& kernel) {
  const bool passed = kernel.verified();
  const auto rate = [&](double amount) {
    return passed ? figure(amount / kernel.seconds.median / 1e9) : "-";
  };
  std::string rows = fmt::format(row_format, kernel.name, kernel.variant, kernel.precision,
                                 format_seconds(kernel.seconds.median), rate(kernel.bytes),
                                 rate(kernel.flops), passed ? "PASS" : "FAIL");
  for (const io::Check& check : kernel.checks) {
    if (!check.passed())
      rows += fmt::format("      failed: {} (error {:.3g}, tolerance {:.3g})\n", check.name, check.error,
                          check.tolerance);
  }
  return rows;
}

}  // namespace

std::string format_bytes(double bytes) { return in_thousands(bytes, {"B", "kB", "MB", "GB", "TB", "PB"}); }

std::string format_heading(const io::Report& report) {
  const io::Machine& machine = report.machine;
  std::string threads;
  if (machine.on_host && machine.threads > 1) {
    const bool bound = machine.back_end != "OpenMP" || std::getenv("OMP_PROC_BIND") != nullptr;
    threads = fmt::format(", {} threads{}", machine.threads, bound ? "" : " (OMP_PROC_BIND is not set)");
  }
  return fmt::format("miniapp {}  {}\nMachine   {}; copies {}/s\nBack end  Kokkos {} {}{}\n\n",
                     io::build_info().version, report.input, machine.device,
                     format_bytes(machine.copy_bytes_per_second), machine.kokkos_version, machine.back_end,
                     threads) +
         fmt::format(row_format, "kernel", "variant", "precision", "time", "GB/s", "GFLOP/s", "check");
}

std::string format_title(const io::WorkloadReport& workload) {
  std::vector<std::string> sizes;
  for (const auto& [name, numbers] : workload.problem)
    sizes.push_back(fmt::format("{} {}", name, fmt::join(numbers, "x")));
  const std::string kind = workload.kind == workload.name ? "" : " (" + workload.kind + ")";
  return fmt::format("{}{}: {}", workload.name, kind, fmt::join(sizes, ", "));
}

std::string format_workload(const io::WorkloadReport& workload) {
  std::string rows = format_title(workload) + "\n";
  for (const io::KernelReport& kernel : workload.kernels) rows += format_kernel(kernel);
  for (const std::string& note : workload.notes) rows += "      note: " + note + "\n";
  return rows;
}

std::string format_summary(const io::Report& report) {
  std::string rates;
  std::vector<std::string> failed;
  double seconds = 0;
  for (const io::WorkloadReport& workload : report.workloads) {
    seconds += workload.seconds;
    if (!workload.verified()) failed.push_back(workload.name);
    if (const auto& rate = workload.figure_of_merit) {
      rates +=
          fmt::format("  {:<26} {:.3e} {} ({})\n", workload.name, rate->value, rate->unit, rate->variant);
    }
  }
  const std::string verdict =
      failed.empty() ? fmt::format("PASS: every workload verified, in {}", format_seconds(seconds))
                     : fmt::format("FAIL: verification failed in {}", fmt::join(failed, ", "));
  return (rates.empty() ? "" : "\nFigure of merit\n") + rates + "\n" + verdict + "\n";
}

}  // namespace miniapp::app
