#include "app/signals.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "comm/phase.hpp"

namespace miniapp::app {

namespace {

constexpr int idle = 0;
constexpr int delaying = -1;
/// The state is `idle`, `delaying`, or the number of the signal that has come.
std::atomic<int> state = idle;
std::atomic<bool> silent = false;
pid_t launcher = -1;

constexpr std::array<std::pair<int, std::string_view>, 5> crashes{{{SIGSEGV, "crashed with SIGSEGV\n"},
                                                                   {SIGBUS, "crashed with SIGBUS\n"},
                                                                   {SIGFPE, "crashed with SIGFPE\n"},
                                                                   {SIGILL, "crashed with SIGILL\n"},
                                                                   {SIGABRT, "crashed with SIGABRT\n"}}};

void stop(int signal) {
  std::string_view cause = "stopped by a signal; the outputs hold the workloads that finished\n";
  for (const auto& [number, words] : crashes) cause = number == signal ? words : cause;
  constexpr std::size_t longest_line = 512;
  std::array<char, longest_line> line{};
  std::size_t length = 0;
  for (const std::string_view part : {std::string_view("\nminiapp: "), whereabouts(), cause})
    length += part.copy(line.data() + length, line.size() - length);
  if (!silent.exchange(true)) [[maybe_unused]]
    const auto written = write(STDERR_FILENO, line.data(), length);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void on_request(int signal, siginfo_t* information, void* /*context*/) {
  if (information->si_pid == launcher) silent = true;
  if (state.exchange(signal) != delaying) stop(signal);
}

}  // namespace

void handle_signals(bool among_ranks) {
  if (among_ranks) {
    launcher = getppid();
    for (const auto& [signal, words] : crashes) std::signal(signal, stop);
  }
  for (const int signal : {SIGINT, SIGTERM}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // A background job asks for the signal to be ignored.
    action.sa_sigaction = on_request;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
  std::signal(SIGXFSZ, SIG_IGN);
}

DelayedSignals::DelayedSignals() { state = delaying; }

DelayedSignals::~DelayedSignals() {
  if (const int signal = state.exchange(idle); signal != delaying) stop(signal);
}

}  // namespace miniapp::app
