#pragma once

// Every time that a report gives for a call comes from time_calls: the kernels', the SCFs' iterations', the
// tuner's trials' and the machine's own rates'.

#include <functional>
#include <vector>

#include "comm/transport.hpp"

namespace miniapp::platform {

/// Each list has an entry for every call, in order. Times are in seconds.
struct CallTimes {
  std::vector<double> own;
  std::vector<double> slowest;  ///< Each lasts from when the first rank starts until the last has finished.
  std::vector<double> communication;    ///< This part of `own` went on messages and on waiting for them.
  std::vector<double> sent_bytes = {};  ///< This rank sent this much to the others.

  int count() const { return static_cast<int>(own.size()); }
  void append(const CallTimes& later);
  /// The result leaves out the first call, which warms the machine up, unless it is the only one.
  CallTimes warm() const;
};

/// A CallAgain says, after each call, whether to make another. It must give the same answer on every rank.
using CallAgain = std::function<bool(const CallTimes& so_far)>;

/// `time_calls` times one call or more. Each starts after `prepare`, when the device is idle and all of
/// `ranks` are ready, and ends when the device is idle again. `prepare` may be empty.
CallTimes time_calls(Transport* ranks, const std::function<void()>& prepare,
                     const std::function<void()>& call, const CallAgain& again);

inline CallAgain exactly(int calls) {
  return [calls](const CallTimes& so_far) { return so_far.count() < calls; };
}

}  // namespace miniapp::platform
