#include "harness/iterations.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

namespace miniapp::harness {

void Iterations::phase(const std::string& name, const std::function<void()>& work) {
  m_run.progress(name);
  m_run.space().fence("miniapp::phase::start");
  const Kokkos::Profiling::ScopedRegion region("miniapp::" + m_solver + "::" + name);
  const platform::Stopwatch stopwatch;
  m_run.settings().invoke(name, work);
  m_run.space().fence("miniapp::phase::stop");
  if (!m_span_ended) m_breakdown.add(name, stopwatch.seconds());
}

int Iterations::iterate(const std::function<void()>& iteration, const std::function<bool(int)>& again) {
  // Ranks that each have a problem of their own may differ by an iteration, so they must not wait.
  const auto times =
      platform::time_calls(m_run.context().communicator.transport.get(), {}, iteration,
                           [&](const platform::CallTimes& so_far) { return again(so_far.count()); });
  m_times.append(times);
  return times.count();
}

void Iterations::end_span() {
  m_breakdown.seconds = m_span.seconds();
  m_span_ended = true;
}

io::KernelReport& Iterations::report(const std::string& name, Work work,
                                     const std::function<void()>& repeatable) {
  io::KernelReport& kernel = m_run.settings().sustain_seconds > 0 ? m_run.time({name, work, {}, repeatable})
                                                                  : m_run.record(name, work, m_times);
  kernel.breakdown = m_breakdown;
  return kernel;
}

}  // namespace miniapp::harness
