#include "harness/iterations.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

namespace miniapp::harness {

void Iterations::phase(const std::string& name, const std::function<void()>& work) {
  m_run.progress(name);
  m_run.space().fence("miniapp::phase::start");
  const Kokkos::Profiling::ScopedRegion region("miniapp::" + m_solver + "::" + name);
  const platform::Stopwatch stopwatch;
  const double before = m_phase_seconds;
  m_run.settings().invoke(name, work);
  m_run.space().fence("miniapp::phase::stop");
  const double own = stopwatch.seconds() - (m_phase_seconds - before);
  m_phase_seconds += own;
  if (!m_span_ended) m_breakdown.add(name, own);
}

int Iterations::iterate(const std::function<void()>& iteration, const std::function<bool(int)>& again) {
  // Ranks that each have a problem of their own keep in step too, for as long as any has more to do.
  Transport* const ranks = m_run.settings().transport.get();
  const auto times = platform::time_calls(ranks, {}, iteration, [&](const platform::CallTimes& so_far) {
    return largest_of_ranks(ranks, again(so_far.count()) ? 1 : 0) > 0;
  });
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
