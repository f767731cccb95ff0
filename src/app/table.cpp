#include "app/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "io/build_info.hpp"

namespace miniapp::app {

namespace {

constexpr double giga = 1e9;
constexpr const char* row_format = "  {:<26} {:<9} {:<9} {:>10} {:>9} {:>9}  {}\n";

/// The text has no exponent, and has three significant digits or more if three decimals allow it.
std::string format_number(double value) {
  constexpr int significant_digits = 3, most_decimals = 3;
  const int decimals =
      value > 0 ? std::clamp(significant_digits - 1 - static_cast<int>(std::floor(std::log10(value))), 0,
                             most_decimals)
                : 0;
  return fmt::format("{:.{}f}", value, decimals);
}

/// Each unit is a thousand times the last. The value is shown in the largest that leaves a whole part.
std::string format_with_unit(double value, const std::vector<const char*>& units) {
  constexpr int unit_ratio = 1000;
  constexpr double rounds_to_next_unit = 999.5;
  std::size_t unit = 0;
  for (; value >= rounds_to_next_unit && unit + 1 < units.size(); ++unit) value /= unit_ratio;
  return fmt::format("{} {}", format_number(value), units[unit]);
}

std::string format_seconds(double seconds) {
  constexpr double microseconds_per_second = 1e6;
  return format_with_unit(seconds * microseconds_per_second, {"us", "ms", "s"});
}

std::string format_breakdown(const io::Breakdown& breakdown) {
  if (breakdown.parts.empty()) return {};
  const auto row = [&](const std::string& name, double seconds) {
    return fmt::format("        {:<40} {:>10} {:>8.1f}%\n", name, format_seconds(seconds),
                       100 * seconds / breakdown.seconds);
  };
  std::string rows =
      fmt::format("      {:<42} {:>10}\n", "where the time went", format_seconds(breakdown.seconds));
  for (const auto& part : breakdown.parts) rows += row(part.name, part.seconds);
  return rows + row("remainder", breakdown.remainder());
}

std::string format_windows(const io::KernelReport& kernel) {
  if (kernel.windows.empty()) return {};
  constexpr double most_steady_sag = 0.03;
  std::vector<long> rates;
  for (const io::Window& window : kernel.windows)
    rates.push_back(std::lround(100 * kernel.windows.front().seconds / window.seconds));
  return fmt::format(
      "      sustained for {}, at {}% of the first rate: {}\n", format_seconds(kernel.windows.back().end),
      fmt::join(rates, " "),
      kernel.sag() > most_steady_sag ? fmt::format("sags by {:.0f}%", 100 * kernel.sag()) : "no sag");
}

std::string format_kernel(const io::KernelReport& kernel) {
  const bool passed = kernel.verified();
  const auto rate = [&](double amount) {
    return passed ? format_number(amount / kernel.seconds.median / giga) : "-";
  };
  std::string rows = fmt::format(row_format, kernel.name, kernel.variant, kernel.precision,
                                 format_seconds(kernel.seconds.median), rate(kernel.bytes),
                                 rate(kernel.flops), passed ? "PASS" : "FAIL");
  for (const io::Check& check : kernel.checks) {
    if (!check.passed()) rows += format_failure(check);
  }
  if (kernel.communication_seconds)
    rows += fmt::format("      {:<42} {:>10}  a rank sends up to {}\n", "of which communication",
                        format_seconds(*kernel.communication_seconds), format_bytes(kernel.sent_bytes));
  return rows + format_windows(kernel) + format_breakdown(kernel.breakdown);
}

std::string format_title(const io::WorkloadReport& workload) {
  std::vector<std::string> sizes;
  for (const auto& [name, numbers] : workload.problem)
    sizes.push_back(fmt::format("{} {}", name, fmt::join(numbers, "x")));
  const std::string kind = workload.kind == workload.name ? "" : " (" + workload.kind + ")";
  return fmt::format("{}{}: {}", workload.name, kind, fmt::join(sizes, ", "));
}

std::string format_notes(const io::WorkloadReport& workload) {
  std::string rows;
  for (const std::string& note : workload.notes) rows += "      note: " + note + "\n";
  return rows;
}

std::string format_ranks(const io::Machine& machine) {
  if (machine.ranks.size() < 2) return {};
  std::set<std::string> hosts;
  for (const io::Rank& rank : machine.ranks) hosts.insert(rank.host);
  return fmt::format("Ranks     {} on {} host{}, {}; {}\n", machine.ranks.size(), hosts.size(),
                     hosts.size() > 1 ? "s" : "",
                     machine.copies ? "each with a copy of the problem (a row's rates are one copy's)"
                                    : "sharing each problem",
                     machine.libraries.at("MPI"));
}

}  // namespace

std::string format_failure(const io::Check& check, const std::string& where) {
  return fmt::format("      failed{}: {} (error {:.3g}, tolerance {:.3g})\n", where, check.name, check.error,
                     check.tolerance);
}

std::string format_bytes(double bytes) {
  return format_with_unit(bytes, {"B", "kB", "MB", "GB", "TB", "PB"});
}

std::string format_memory(const io::Memory& memory) {
  return "about " + format_bytes(memory.device) +
         (memory.host > 0 ? ", and " + format_bytes(memory.host) + " on the host" : "");
}

std::string format_heading(const io::Report& report) {
  const io::Machine& machine = report.machine;
  const std::string threads =
      machine.on_host && machine.threads > 1 ? fmt::format(", {} threads", machine.threads) : "";
  return fmt::format(
             "miniapp {}  {}\nMachine   {}; copies {}/s; multiplies matrices at {}\nBack end  Kokkos {} "
             "{}{}\n{}\n",
             io::build_info().version, report.input, machine.device,
             format_bytes(machine.copy_bytes_per_second),
             format_with_unit(machine.double_flops_per_second / giga, {"GFLOP/s", "TFLOP/s"}),
             machine.libraries.at("Kokkos"), machine.back_end, threads, format_ranks(machine)) +
         fmt::format(row_format, "kernel", "variant", "precision", "time", "GB/s", "GFLOP/s", "check");
}

std::string format_plan(const io::WorkloadReport& workload, int ranks) {
  std::string rows = fmt::format("{}; {}{}\n", format_title(workload), format_memory(workload.estimate),
                                 ranks > 1 ? fmt::format(", for each of {} ranks", ranks) : "");
  for (const auto& [kernel, bytes] : workload.estimated_traffic)
    rows += fmt::format("  {:<26} a rank sends about {} in a call\n", kernel, format_bytes(bytes));
  return rows + format_notes(workload);
}

std::string format_workload(const io::WorkloadReport& workload) {
  std::string rows = format_title(workload) + "\n";
  for (const io::KernelReport& kernel : workload.kernels) rows += format_kernel(kernel);
  return rows + format_notes(workload);
}

std::string format_summary(const io::Report& report) {
  std::string rates;
  std::vector<std::string> failed;
  double seconds = 0;
  for (const io::WorkloadReport& workload : report.workloads) {
    seconds += workload.seconds;
    if (!workload.verified()) failed.push_back(workload.name);
    for (const io::Rate& rate : workload.figures_of_merit) {
      const auto& [value, unit] = rate.for_users;
      rates += fmt::format("  {:<26} {:.3e} {} ({}){}\n", workload.name, rate.value, rate.unit, rate.variant,
                           unit.empty() ? "" : fmt::format(", or {:.3g} {}", value, unit));
    }
  }
  std::string warnings;
  for (const std::string& warning : report.warnings) warnings += "warning: " + warning + "\n";
  const std::string verdict =
      failed.empty() ? fmt::format("PASS: every workload verified, in {}", format_seconds(seconds))
                     : fmt::format("FAIL: verification failed in {}", fmt::join(failed, ", "));
  return (rates.empty() ? "" : "\nFigure of merit\n") + rates + "\n" + warnings + verdict + "\n";
}

}  // namespace miniapp::app
