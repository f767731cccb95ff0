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
constexpr std::size_t longest_account = 255;
std::array<char, longest_account + 1> account_of_outputs{};

constexpr std::array<std::pair<int, std::string_view>, 5> crashes{{{SIGSEGV, "crashed with SIGSEGV"},
                                                                   {SIGBUS, "crashed with SIGBUS"},
                                                                   {SIGFPE, "crashed with SIGFPE"},
                                                                   {SIGILL, "crashed with SIGILL"},
                                                                   {SIGABRT, "crashed with SIGABRT"}}};

void stop(int signal) {
  std::string_view cause = "stopped by a signal";
  for (const auto& [number, words] : crashes) cause = number == signal ? words : cause;
  constexpr std::size_t longest_line = 1024;
  std::array<char, longest_line> line{};
  std::size_t length = 0;
  for (const std::string_view part :
       std::array<std::string_view, 5>{"\nminiapp: ", whereabouts(), cause, account_of_outputs.data(), "\n"})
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

void DelayedSignals::set_account(std::string_view account) const {
  account_of_outputs[account.copy(account_of_outputs.data(), longest_account)] = '\0';
}

DelayedSignals::~DelayedSignals() {
  if (const int signal = state.exchange(idle); signal != delaying) stop(signal);
}

}  // namespace miniapp::app
