#include "platform/timing.hpp"

#include "miniapp/context.hpp"
#include "platform/stopwatch.hpp"

namespace miniapp::platform {

namespace {

/// While it lives, this clock adds up the time for which a transport is busy.
class CommunicationClock {
 public:
  explicit CommunicationClock(Transport* ranks) : m_ranks(ranks) {
    if (!ranks) return;
    m_previous_observer = ranks->observe([this](bool busy) {
      if (busy) {
        m_since_busy = Stopwatch();
      } else {
        m_seconds += m_since_busy.seconds();
      }
    });
  }
  CommunicationClock(const CommunicationClock&) = delete;
  CommunicationClock& operator=(const CommunicationClock&) = delete;
  ~CommunicationClock() {
    if (m_ranks) m_ranks->observe(std::move(m_previous_observer));
  }

  double seconds() const { return m_seconds; }

 private:
  Transport* m_ranks;
  Transport::Observer m_previous_observer;
  Stopwatch m_since_busy;
  double m_seconds = 0;
};

constexpr std::array all_lists{&CallTimes::own, &CallTimes::slowest, &CallTimes::communication,
                               &CallTimes::sent_bytes};

}  // namespace

void CallTimes::append(const CallTimes& later) {
  for (const auto list : all_lists)
    (this->*list).insert((this->*list).end(), (later.*list).begin(), (later.*list).end());
}

CallTimes CallTimes::warm() const {
  CallTimes rest = *this;
  if (count() < 2) return rest;
  for (const auto list : all_lists) (rest.*list).erase((rest.*list).begin());
  return rest;
}

CallTimes time_calls(Transport* ranks, const std::function<void()>& prepare,
                     const std::function<void()>& call, const CallAgain& again) {
  const ExecutionSpace space;
  const auto sent_so_far = [&] { return ranks ? ranks->bytes_sent() : 0; };
  CallTimes times;
  do {
    if (prepare) prepare();
    space.fence("miniapp::timing::start");
    wait_for_ranks(ranks);
    const CommunicationClock communication(ranks);
    const double sent_before = sent_so_far();
    const Stopwatch stopwatch;
    call();
    space.fence("miniapp::timing::stop");
    times.own.push_back(stopwatch.seconds());
    times.communication.push_back(communication.seconds());
    times.sent_bytes.push_back(sent_so_far() - sent_before);
    // Ranks that share a core or a device take turns, and each would find its own turn short.
    wait_for_ranks(ranks);
    times.slowest.push_back(ranks ? largest_of_ranks(ranks, stopwatch.seconds()) : times.own.back());
  } while (again(times));
  return times;
}

}  // namespace miniapp::platform
