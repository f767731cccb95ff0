#include <unistd.h>

#include <iostream>

#include "app/driver.hpp"
#include "app/signals.hpp"
#include "comm/transport.hpp"

int main(int argc, char** argv) {
  const auto show_progress = [](miniapp::harness::Settings& settings) {
    if (isatty(STDERR_FILENO) == 0) return;
    // The status is one line, which is redrawn in place and is short enough not to wrap.
    settings.progress = [](const std::string& status) {
      constexpr std::size_t most_columns = 78;
      std::cerr << "\r\033[K" << status.substr(0, most_columns) << std::flush;
    };
  };
  const auto ranks = miniapp::join_ranks();
  miniapp::app::handle_signals(ranks && ranks->size() > 1);
  return miniapp::app::run_program({argv + 1, argv + argc}, std::cout, std::cerr, show_progress);
}
