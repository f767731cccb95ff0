#include "harness/run.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include <deque>

#include "backends/device.hpp"
#include "comm/collectives.hpp"
#include "comm/phase.hpp"
#include "comm/rehearsal.hpp"
#include "harness/schedule.hpp"
#include "harness/tuner.hpp"
#include "platform/peak_memory.hpp"
#include "platform/ranks.hpp"

namespace miniapp::harness {

namespace {

using platform::Stopwatch;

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
  io::KernelReport plan;                 ///< It holds what the current plan's kernels have in common.
  std::deque<io::KernelReport> kernels;  ///< A deque keeps references to them valid.
};

Run::Run(const Settings& settings, const StoredAnswers& stored, io::WorkloadReport& report)
    : m_settings(settings),
      m_stored(stored),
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

Variant Run::make_timed(const char* precision, Variant wanted, const std::function<Variant()>& make) {
  const Kokkos::Profiling::ScopedRegion region(text("miniapp::plan::", m_report.kind, "::", name_of(wanted)));
  const Stopwatch stopwatch;
  const Variant made = make();
  space().fence("miniapp::run::set_up");
  m_state->plan = {
      .name = "", .variant = name_of(made), .precision = precision, .setup_seconds = stopwatch.seconds()};
  return made;
}

bool Run::is_used(Variant wanted) const {
  return m_settings.variants.size() == 1 || m_state->plan.variant == name_of(wanted);
}

bool Run::set_up(const std::string& kernels, const char* precision, Variant wanted,
                 const std::function<Variant()>& make, const std::function<void()>& exercise) {
  const io::KernelReport& plan = m_state->plan;
  const auto timed_make = [&] { return make_timed(precision, wanted, make); };
  const bool tuned = tunes(wanted) && !kernels.empty();
  progress(text(tuned ? "tuning and " : "", "setting up ", name_of(wanted)));
  m_context.launch->choose_with({});
  if (!tuned) {
    timed_make();
    return is_used(wanted);
  }

  const auto timed_exercise = [&](const platform::CallAgain& again) {
    return platform::time_calls(m_settings.transport.get(), {}, exercise, again);
  };
  const auto rehearse = [&] {
    const Rehearsal unheard;
    exercise();
    space().fence("miniapp::run::rehearse");
  };
  const Stopwatch stopwatch;
  const Tuner::Outcome outcome =
      m_settings.tuner->tune(tuning_key(m_report, kernels, wanted, precision), *m_context.launch,
                             {timed_make, timed_exercise, rehearse});
  if (!is_used(wanted)) return false;
  m_report.tuning.push_back({kernels, plan.variant, outcome.parameters, outcome.cached, outcome.complete,
                             outcome.trials, stopwatch.seconds() - plan.setup_seconds});
  return true;
}

io::KernelReport& Run::time(const Kernel& kernel) {
  const Kokkos::Profiling::ScopedRegion region("miniapp::kernel::" + kernel.name);
  const std::string label = kernel.name + " (" + m_state->plan.variant + ")";
  constexpr int calls_always_shown = 4;
  constexpr double seconds_between_shown = 0.1;
  int calls = 0;
  Stopwatch since_shown;
  const auto show_and_prepare = [&] {
    if (calls < calls_always_shown || since_shown.seconds() > seconds_between_shown) {
      progress(calls == 0 ? label + ", warming up" : text(label, ", call ", calls));
      since_shown = Stopwatch();
    }
    ++calls;
    if (kernel.restore) kernel.restore();
    for (const Output& output : kernel.outputs) output.poison(space());
  };
  const auto call = [&] { m_settings.invoke(kernel.name, kernel.call); };
  Schedule schedule(m_settings);
  const platform::CallTimes times = platform::time_calls(m_settings.transport.get(), show_and_prepare, call,
                                                         std::bind_front(&Schedule::again, &schedule));
  io::KernelReport& report = record(kernel.name, kernel.work, times);
  report.windows = schedule.windows();
  progress(label + ", verifying");
  m_settings.before_checks(kernel);
  return report;
}

io::KernelReport& Run::record(const std::string& name, Work work, const platform::CallTimes& all_times) {
  if (const auto clock = backend::power_meter().clock_hertz())
    m_report.clock_hertz = std::min(*clock, m_report.clock_hertz.value_or(*clock));
  m_state->peak.update(m_report);

  io::KernelReport& kernel = m_state->kernels.emplace_back(m_state->plan);
  kernel.name = name;
  kernel.flops = work.flops;
  kernel.bytes = work.bytes;
  const platform::CallTimes times = all_times.warm();
  if (m_settings.ranks > 1) {
    kernel.communication_seconds = io::summarise(times.communication).median;
    kernel.sent_bytes = io::summarise(times.sent_bytes).median;
  }
  kernel.calls = times.count();
  kernel.seconds = io::summarise(times.slowest);
  kernel.rank_seconds =
      values_of_ranks(m_settings.transport.get(), std::array{io::summarise(times.own).median});
  return kernel;
}

void Run::offer_rate(double amount, const std::string& unit,
                     const std::vector<const io::KernelReport*>& kernels, io::Quantity for_users) {
  io::Rate rate{0, unit, m_state->plan.variant};
  double seconds = 0;
  for (const auto* kernel : kernels) {
    seconds += kernel->seconds.median;
    rate.kernels.push_back(kernel->name);
  }
  const int copies = m_settings.transport ? m_settings.transport->size() / m_settings.ranks : 1;
  rate.value = copies * amount / seconds;
  rate.for_users = {copies * for_users.value / seconds, std::move(for_users.unit)};
  std::erase_if(m_report.figures_of_merit, [&](const io::Rate& old) { return old.variant == rate.variant; });
  m_report.figures_of_merit.push_back(rate);
}

void Run::answer(io::KernelReport& kernel, const std::string& name, io::Shape shape,
                 std::vector<double> values, double tolerance, Error error) {
  m_stored.check(kernel, name, values, tolerance, error);
  result(name, std::move(shape), std::move(values));
}

void Run::result(const std::string& name, io::Shape shape, std::vector<double> values) {
  m_report.results[name] = {std::move(shape), std::move(values)};
}

void Run::result_rows(const std::string& name, io::Shape shape, std::vector<std::int64_t> rows,
                      std::vector<double> values) {
  m_report.results[name] = {std::move(shape), std::move(values)};
  if (m_settings.ranks > 1) m_report.results[name].rows = std::move(rows);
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
  Run run(settings, workload.stored(), report);
  run.progress("building the problem");
  for (const std::string& note : workload.stored().notes()) run.note(note);
  workload.run(run);
  run.finish();
}

}  // namespace miniapp::harness
