#pragma once

// A schedule decides how often a kernel is called. Its first call warms the machine up, and does not count.

#include "backends/power.hpp"
#include "harness/workload.hpp"
#include "platform/stopwatch.hpp"
#include "platform/timing.hpp"

namespace miniapp::harness {

/// The schedule follows --sustain if it is given, or else --repeat, or else the length of the calls.
class Schedule {
 public:
  explicit Schedule(const Settings& settings) : m_settings(settings) {}

  /// `again` serves as a platform::CallAgain.
  bool again(const platform::CallTimes& times);

  /// A sustained run is cut into these. Any other has none.
  const std::vector<io::Window>& windows() const { return m_windows; }

 private:
  bool sustain(const platform::CallTimes& times);
  void open_window(int first_call);
  /// The result is the seconds since the warm-up. All ranks read the same, so that they make as many calls.
  double elapsed() const;

  const Settings& m_settings;
  platform::Stopwatch m_stopwatch;
  std::vector<io::Window> m_windows;
  // These describe the start of the window that is open.
  int m_first_call = 0;
  double m_start = 0;
  std::optional<double> m_joules;
};

}  // namespace miniapp::harness
