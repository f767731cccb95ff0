#pragma once

#include <iosfwd>
#include <optional>

#include "workloads/workload.hpp"

namespace miniapp::app {

struct Options {
  std::string input;
  std::vector<std::string> only;
  std::string json;
  std::string output;
  bool dry_run = false;
  std::vector<std::string> launch_names;  ///< of the parameters that the user has set
  std::vector<std::string> kokkos_arguments;
  workloads::Settings settings;
};

/// Empty if the arguments only asked for help or the version, which has then been printed. Throws InputError.
std::optional<Options> parse_options(const std::vector<std::string>& arguments, std::ostream& out);

}  // namespace miniapp::app
