#pragma once

#include <string_view>

namespace miniapp::app {

/// After this call, SIGINT and SIGTERM print a message as they stop the program, and a file that outgrows its
/// limit is an error like a full disk. One rank among several also names itself if it crashes. It is silent
/// if its launcher stops it, because another rank then gives the cause.
void handle_signals(bool among_ranks);

/// While this lives, a first SIGINT or SIGTERM waits.
class DelayedSignals {
 public:
  DelayedSignals();
  DelayedSignals(const DelayedSignals&) = delete;
  DelayedSignals& operator=(const DelayedSignals&) = delete;
  ~DelayedSignals();

  /// From now on, the message of a signal ends with these words about the outputs.
  void set_account(std::string_view account) const;
};

}  // namespace miniapp::app
