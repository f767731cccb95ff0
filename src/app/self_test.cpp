#include "app/self_test.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>

#include "app/table.hpp"
#include "comm/phase.hpp"
#include "harness/back_end_checks.hpp"
#include "io/build_info.hpp"
#include "platform/failure.hpp"
#include "platform/machine.hpp"
#include "platform/runtime.hpp"
#include "platform/stopwatch.hpp"
#include "workloads/kinds.hpp"

namespace miniapp::app {

namespace {

using harness::Precision;

constexpr const char* row_format = "  {:<26} {:<21} {:<19} {:>8}  {}\n";

/// The result lists the different values that the kernels have for one member.
std::string listed(const std::vector<io::KernelReport>& kernels, std::string io::KernelReport::* member) {
  std::set<std::string> values;
  for (const io::KernelReport& kernel : kernels) values.insert(kernel.*member);
  return fmt::format("{}", fmt::join(values, " "));
}

std::string format_machine(const io::Machine& machine) {
  std::vector<std::string> libraries;
  for (const auto& [name, version] : machine.libraries) libraries.push_back(text(name, " ", version));
  return fmt::format(
      "Machine    {}, with {}; copies {}/s\nHost       {}; {} ranks of {} threads\nEnergy     {}\nLibraries  "
      "{}\n",
      machine.device, format_bytes(static_cast<double>(machine.memory_bytes)),
      format_bytes(machine.copy_bytes_per_second), machine.processor, machine.ranks.size(), machine.threads,
      machine.power.source.value_or("cannot be read"), fmt::join(libraries, "; "));
}

class SelfTest {
 public:
  SelfTest(const harness::Settings& settings, std::ostream& out) : m_settings(settings), m_out(out) {
    m_settings.variants = backend::variants_named("all");
    m_settings.repeat = 1;
  }

  void check_back_end() {
    m_out << fmt::format("\n  {:<48} {:>9} {:>9}\n", "function of the back end", "error", "tolerance");
    for (const harness::BackEndCheck& one : harness::back_end_checks(m_settings)) {
      m_out << fmt::format("  {:<48} ", one.name) << std::flush;  // If the call crashes, its name is last.
      attempt(one.name, [&] {
        const io::Check check{one.name, largest_of_ranks(ranks(), one.error()), one.tolerance};
        m_out << fmt::format("{:>9.2g} {:>9.2g}  {}\n", check.error, check.tolerance, count(check.passed()));
      });
    }
  }

  void describe_machine() {
    m_out << '\n' << std::flush;
    attempt("measuring the machine", [&] { m_out << format_machine(platform::measure_machine(ranks())); });
  }

  void check_kernels() {
    m_out << '\n'
          << fmt::format(row_format, "kernel", "variants", "precisions", "worst", "(error over tolerance)");
    const io::Group workloads = io::Group::open_image(self_test_input()).group("workloads");
    for (const std::string& name : workloads.members()) {
      m_out << name << std::endl;
      std::map<std::string, std::vector<io::KernelReport>> kernels;
      attempt(name, [&] { run_in_each_precision(workloads.group(name), name, kernels); });
      for (const auto& [kernel, runs] : kernels) show(kernel, runs);
    }
  }

  ExitStatus conclude() const {
    const double seconds = m_stopwatch.seconds();
    m_out << (m_failed == 0 ? fmt::format("\nPASS: all {} functions and kernels verified, in {:.0f} s\n",
                                          m_passed, seconds)
                            : fmt::format("\nFAIL: {} of {} functions and kernels failed, in {:.0f} s\n",
                                          m_failed, m_failed + m_passed, seconds));
    return m_status;
  }

 private:
  Transport* ranks() const { return m_settings.transport.get(); }

  /// The result is the verdict's word.
  const char* count(bool passed) {
    ++(passed ? m_passed : m_failed);
    if (!passed) m_status = std::max(m_status, failed);
    return passed ? "PASS" : "FAIL";
  }

  /// A rank can go on after an exception only if no other is waiting for it.
  void attempt(const std::string& step, const std::function<void()>& work) {
    enter_phase(step);
    m_settings.progress("");
    try {
      work();
    } catch (const std::exception& error) {
      if (ranks()) throw;
      m_settings.progress("");
      m_out << fmt::format("  {}: {}\n", count(false), error.what());
      m_status = std::max(
          m_status, platform::fault_of(error) == platform::Fault::machine ? no_resources : internal_error);
    }
  }

  /// A workload that lacks a precision runs in a higher one, which then need not be asked for.
  void run_in_each_precision(const io::Group& group, const std::string& name,
                             std::map<std::string, std::vector<io::KernelReport>>& kernels) {
    std::string last;
    for (const auto& [precision, word] : {std::pair(Precision::bits16, "half"),
                                          {Precision::bits32, "single"},
                                          {Precision::bits64, "double"}}) {
      if (last == word || last == "double") continue;
      m_settings.precision = precision;
      io::WorkloadReport report{.name = name, .kind = group.string("kind"), .problem = {}};
      harness::run_workload(*workloads::read_workload(group, m_settings), m_settings, report);
      m_settings.progress("");
      last = listed(report.kernels, &io::KernelReport::precision);
      for (const io::KernelReport& kernel : report.kernels) kernels[kernel.name].push_back(kernel);
    }
  }

  void show(const std::string& name, const std::vector<io::KernelReport>& runs) {
    std::vector<double> shares;
    std::string failures;
    for (const io::KernelReport& run : runs) {
      for (const io::Check& check : run.checks) {
        shares.push_back(check.error == 0 ? 0 : check.error / check.tolerance);
        if (!check.passed()) failures += format_failure(check, text(" in ", run.variant, " ", run.precision));
      }
    }
    m_out << fmt::format(row_format, name, listed(runs, &io::KernelReport::variant),
                         listed(runs, &io::KernelReport::precision),
                         fmt::format("{:.2g}", harness::largest_magnitude(shares)),
                         count(std::ranges::all_of(runs, &io::KernelReport::verified)))
          << failures;
  }

  harness::Settings m_settings;
  std::ostream& m_out;
  platform::Stopwatch m_stopwatch;
  int m_passed = 0, m_failed = 0;
  ExitStatus m_status = verified;
};

}  // namespace

ExitStatus run_self_test(const Options& options, std::ostream& out) {
  enter_phase("starting Kokkos");
  const platform::Runtime runtime(options.kokkos_arguments, options.settings.transport.get());
  const io::BuildInfo build = io::build_info();
  out << fmt::format("Self-test  {}\nBuild      {}; {}\n", version(), build.compiler, build.flags);
  SelfTest test(options.settings, out);
  test.check_back_end();
  test.describe_machine();
  test.check_kernels();
  return test.conclude();
}

}  // namespace miniapp::app
