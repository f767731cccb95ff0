#include "workloads/run.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "workloads/machine.hpp"

namespace miniapp::workloads {

namespace {

/// Without --repeat: a kernel gets three timed calls, more while they are quick, and fewer once they have
/// taken a second.
bool wants_another_call(std::size_t calls, double seconds) {
  return calls == 0 || (calls < 200 && seconds < (calls < 3 ? 1.0 : 0.4));
}

io::Timing summarise(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  return {(seconds[seconds.size() / 2] + seconds[(seconds.size() - 1) / 2]) / 2, seconds.front(),
          seconds.back()};
}

}  // namespace

Run::Run(const Settings& settings, io::WorkloadReport& report)
    : m_settings(settings), m_report(report), m_context{ExecutionSpace(), {}, settings.launch} {}

io::KernelReport& Run::time(const std::string& name, Work work, const std::function<void()>& prepare,
                            const std::function<void()>& call) {
  const auto one_call = [&] {
    prepare();
    space().fence("miniapp::run::prepare");
    const Stopwatch stopwatch;
    m_settings.invoke(name, call);
    space().fence("miniapp::run::call");
    return stopwatch.seconds();
  };
  const std::string label = name + " (" + m_plan.variant + ")";
  progress(label + ", warming up");
  one_call();

  std::vector<double> seconds;
  const Stopwatch stopwatch;
  while (m_settings.repeat > 0 ? std::ssize(seconds) < m_settings.repeat
                               : wants_another_call(seconds.size(), stopwatch.seconds())) {
    progress(text(label, ", call ", seconds.size() + 1));
    seconds.push_back(one_call());
  }
  m_report.peak_bytes = std::max(m_report.peak_bytes, memory_in_use());
  progress(label + ", verifying");

  io::KernelReport& kernel = m_kernels.emplace_back(m_plan);
  kernel.name = name;
  kernel.flops = work.flops;
  kernel.bytes = work.bytes;
  kernel.calls = static_cast<int>(seconds.size());
  kernel.seconds = summarise(seconds);
  return kernel;
}

void Run::offer_rate(double amount, const std::string& unit,
                     const std::vector<const io::KernelReport*>& kernels) {
  double seconds = 0;
  for (const auto* kernel : kernels) seconds += kernel->seconds.median;
  auto& best = m_report.figure_of_merit;
  if (!best || amount / seconds > best->value) best = {amount / seconds, unit, m_plan.variant};
}

void Run::result(const std::string& name, io::Shape shape, std::vector<double> values) {
  m_report.results[name] = {std::move(shape), std::move(values)};
}

void Run::note(const std::string& note) {
  if (std::ranges::count(m_report.notes, note) == 0) m_report.notes.push_back(note);
}

void Run::finish() {
  m_report.kernels.assign(m_kernels.begin(), m_kernels.end());
  m_report.seconds = m_stopwatch.seconds();
  if (!m_report.verified()) m_report.figure_of_merit.reset();
}

void run_workload(const Workload& workload, const Settings& settings, io::WorkloadReport& report) {
  const Kokkos::Profiling::ScopedRegion region("miniapp::workload::" + report.name);
  Run run(settings, report);
  run.progress("building the problem");
  for (const std::string& note : workload.stored().notes()) run.note(note);
  workload.run(run);
  run.finish();
}

}  // namespace miniapp::workloads
