#include "harness/run.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include <deque>

#include "backends/device.hpp"
#include "comm/collectives.hpp"
#include "comm/phase.hpp"
#include "harness/tuner.hpp"
#include "platform/peak_memory.hpp"
#include "platform/ranks.hpp"

namespace miniapp::harness {

namespace {

using TimedCall = std::function<double()>;

/// Reads the same on all ranks, so that they make the same number of calls.
class SharedStopwatch {
 public:
  explicit SharedStopwatch(Transport* ranks) : m_ranks(ranks) {}
  double seconds() const { return largest_of_ranks(m_ranks, m_own.seconds()); }

 private:
  Transport* m_ranks;
  Stopwatch m_own;
};

/// Without --repeat: a kernel gets three timed calls, more while they are quick, and fewer once they have
/// taken a second.
bool wants_another_call(std::size_t calls, double seconds) {
  return calls == 0 || (calls < 200 && seconds < (calls < 3 ? 1.0 : 0.4));
}

std::vector<double> repeat(Transport* ranks, int count, const TimedCall& call) {
  std::vector<double> seconds;
  const SharedStopwatch stopwatch(ranks);
  while (count > 0 ? std::ssize(seconds) < count : wants_another_call(seconds.size(), stopwatch.seconds()))
    seconds.push_back(call());
  return seconds;
}

/// Calls a kernel for `duration`, in ten windows; or in fewer, but at least two, if its calls are long.
std::vector<double> sustain(Transport* ranks, double duration, const TimedCall& call,
                            std::vector<io::Window>& windows) {
  constexpr int window_count = 10;
  backend::PowerMeter& meter = backend::power_meter();
  std::vector<double> seconds;
  const SharedStopwatch stopwatch(ranks);
  while (windows.size() < 2 || windows.back().end < duration) {
    const auto joules = meter.joules();
    const double start = stopwatch.seconds();
    const double end = duration * static_cast<double>(windows.size() + 1) / window_count;
    const auto first = std::ssize(seconds);
    do {
      seconds.push_back(call());
    } while (stopwatch.seconds() < end);

    io::Window window{.end = stopwatch.seconds(), .clock_hertz = meter.clock_hertz()};
    if (const auto used = meter.joules_since(joules)) window.watts = *used / (window.end - start);
    window.seconds = io::summarise({seconds.begin() + first, seconds.end()}).median;
    windows.push_back(window);
  }
  return seconds;
}

std::string tuning_key(const io::WorkloadReport& report, const std::string& kernels, Variant variant,
                       const char* precision) {
  std::string key = text(report.kind, " ", kernels, " ", name_of(variant), " ", precision);
  for (const auto& [name, sizes] : report.problem) {
    key += " " + name;
    for (const std::int64_t size : sizes) key += text(" ", size);
  }
  return key;
}

}  // namespace

struct Run::State {
  Stopwatch stopwatch;
  platform::PeakMemory peak;
  std::optional<double> first_joules = backend::power_meter().joules();
  io::KernelReport plan;                 ///< what the current plan's kernels have in common
  std::deque<io::KernelReport> kernels;  ///< references to them stay valid
};

Run::Run(const Settings& settings, io::WorkloadReport& report)
    : m_settings(settings),
      m_report(report),
      m_context{ExecutionSpace(), communicator_of(settings.ranks > 1 ? settings.transport : nullptr),
                settings.launch},
      m_state(std::make_unique<State>()) {}

Run::~Run() { m_context.launch->choose_with({}); }

void Run::progress(const std::string& what) const {
  const std::string status = m_report.name + ": " + what;
  enter_phase(status);
  m_settings.progress(status);
}

bool Run::set_up(const std::string& kernels, const char* precision, Variant wanted,
                 const std::function<Variant()>& make, const std::function<void()>& exercise) {
  io::KernelReport& plan = m_state->plan;
  const auto timed_make = [&] {
    const Stopwatch stopwatch;
    const Variant made = make();
    space().fence("miniapp::run::set_up");
    plan = {
        .name = "", .variant = name_of(made), .precision = precision, .setup_seconds = stopwatch.seconds()};
    return made;
  };
  const auto is_used = [&] { return m_settings.variants.size() == 1 || plan.variant == name_of(wanted); };
  const bool tuned = m_settings.tuner && !kernels.empty();
  progress(text(tuned ? "tuning and " : "", "setting up ", name_of(wanted)));
  m_context.launch->choose_with({});
  if (!tuned) {
    timed_make();
    return is_used();
  }

  const auto timed_exercise = [&] {
    exercise();
    space().fence("miniapp::run::exercise");
  };
  const Stopwatch stopwatch;
  const Tuner::Outcome outcome = m_settings.tuner->tune(tuning_key(m_report, kernels, wanted, precision),
                                                        *m_context.launch, {timed_make, timed_exercise});
  if (!is_used()) return false;
  m_report.tuning.push_back({kernels, plan.variant, outcome.parameters, outcome.cached, outcome.complete,
                             outcome.trials, stopwatch.seconds() - plan.setup_seconds});
  return true;
}

io::KernelReport& Run::time(const std::string& name, Work work, const std::function<void()>& prepare,
                            const std::function<void()>& call) {
  const std::string label = name + " (" + m_state->plan.variant + ")";
  Transport* const ranks = m_settings.transport.get();
  const auto communicating = [&] { return m_settings.ranks > 1 ? ranks->seconds() : 0; };
  std::vector<double> communication;
  std::int64_t calls = 0;
  const Stopwatch since_start;
  double next_progress = 0;
  const auto one_call = [&] {
    if (calls < 4 || since_start.seconds() > next_progress) {
      progress(calls == 0 ? label + ", warming up" : text(label, ", call ", calls));
      next_progress = since_start.seconds() + 0.1;
    }
    ++calls;
    prepare();
    space().fence("miniapp::run::prepare");
    wait_for_ranks(ranks);
    const double communicated = communicating();
    const Stopwatch stopwatch;
    m_settings.invoke(name, call);
    space().fence("miniapp::run::call");
    const double seconds = stopwatch.seconds();
    if (m_settings.ranks > 1 && calls > 1) communication.push_back(communicating() - communicated);
    return largest_of_ranks(ranks, seconds);
  };
  one_call();

  std::vector<io::Window> windows;
  const double duration = m_settings.sustain_seconds;
  io::KernelReport& kernel = record(name, work,
                                    duration > 0 ? sustain(ranks, duration, one_call, windows)
                                                 : repeat(ranks, m_settings.repeat, one_call));
  if (!communication.empty()) kernel.communication_seconds = io::summarise(communication).median;
  kernel.windows = std::move(windows);
  progress(label + ", verifying");
  return kernel;
}

io::KernelReport& Run::record(const std::string& name, Work work, std::vector<double> seconds) {
  if (const auto clock = backend::power_meter().clock_hertz())
    m_report.clock_hertz = std::min(*clock, m_report.clock_hertz.value_or(*clock));
  backend::power_meter().joules();  // often enough to see its counter start again
  m_state->peak.update(m_report);

  io::KernelReport& kernel = m_state->kernels.emplace_back(m_state->plan);
  kernel.name = name;
  kernel.flops = work.flops;
  kernel.bytes = work.bytes;
  seconds = platform::slowest_calls(m_settings.transport.get(), seconds);
  kernel.calls = std::ssize(seconds);
  kernel.seconds = io::summarise(std::move(seconds));
  return kernel;
}

void Run::offer_rate(double amount, const std::string& unit,
                     const std::vector<const io::KernelReport*>& kernels) {
  io::Rate rate{0, unit, m_state->plan.variant};
  double seconds = 0;
  for (const auto* kernel : kernels) {
    seconds += kernel->seconds.median;
    rate.kernels.push_back(kernel->name);
  }
  const int copies = m_settings.transport ? m_settings.transport->size() / m_settings.ranks : 1;
  rate.value = copies * amount / seconds;
  std::erase_if(m_report.figures_of_merit, [&](const io::Rate& old) { return old.variant == rate.variant; });
  m_report.figures_of_merit.push_back(rate);
}

void Run::result(const std::string& name, io::Shape shape, std::vector<double> values) {
  m_report.results[name] = {std::move(shape), std::move(values)};
}

void Run::note(const std::string& note) {
  if (std::ranges::count(m_report.notes, note) == 0) m_report.notes.push_back(note);
}

void Run::finish() {
  m_report.kernels.assign(m_state->kernels.begin(), m_state->kernels.end());
  m_report.seconds = m_state->stopwatch.seconds();
  m_report.joules = backend::power_meter().joules_since(m_state->first_joules);
  m_state->peak.update(m_report);
  platform::merge_reports(m_settings.transport.get(), backend::device_id(), m_report);
  if (!m_report.verified()) m_report.figures_of_merit.clear();
}

void run_workload(const Workload& workload, const Settings& settings, io::WorkloadReport& report) {
  const Kokkos::Profiling::ScopedRegion region("miniapp::workload::" + report.name);
  Run run(settings, report);
  run.progress("building the problem");
  for (const std::string& note : workload.stored().notes()) run.note(note);
  workload.run(run);
  run.finish();
}

}  // namespace miniapp::harness
