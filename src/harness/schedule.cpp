#include "harness/schedule.hpp"

namespace miniapp::harness {

namespace {

/// A kernel gets a few calls, more while they are quick, and fewer once they have taken long.
bool wants_another_call(int calls, double seconds) {
  constexpr int few_calls = 3, most_calls = 200;
  constexpr double quick_seconds = 0.4, long_seconds = 1;
  return calls < most_calls && seconds < (calls < few_calls ? long_seconds : quick_seconds);
}

}  // namespace

bool Schedule::again(const platform::CallTimes& times) {
  const int calls = times.count() - 1;
  const bool sustained = m_settings.sustain_seconds > 0;
  if (calls == 0) {
    m_stopwatch = platform::Stopwatch();
    if (sustained) open_window(times.count());
    return true;
  }
  if (sustained) return sustain(times);
  return m_settings.repeat > 0 ? calls < m_settings.repeat : wants_another_call(calls, elapsed());
}

bool Schedule::sustain(const platform::CallTimes& times) {
  // Long calls make fewer windows than usual.
  constexpr std::size_t usual_windows = 10, least_windows = 2;
  const double duration = m_settings.sustain_seconds, now = elapsed();
  if (now < duration * static_cast<double>(m_windows.size() + 1) / usual_windows) return true;

  backend::PowerMeter& meter = backend::power_meter();
  io::Window window{.end = now, .clock_hertz = meter.clock_hertz()};
  if (const auto used = meter.joules_since(m_joules)) window.watts = *used / (now - m_start);
  window.seconds = io::summarise({times.slowest.begin() + m_first_call, times.slowest.end()}).median;
  m_windows.push_back(window);
  open_window(times.count());
  return m_windows.size() < least_windows || now < duration;
}

void Schedule::open_window(int first_call) {
  m_first_call = first_call;
  m_joules = backend::power_meter().joules();
  m_start = elapsed();
}

double Schedule::elapsed() const {
  return largest_of_ranks(m_settings.transport.get(), m_stopwatch.seconds());
}

}  // namespace miniapp::harness
