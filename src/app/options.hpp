#pragma once

#include <iosfwd>
#include <optional>

#include "harness/workload.hpp"

namespace miniapp::app {

struct Options {
  std::string input;
  std::vector<std::string> only;
  std::string precision = "double";
  std::string json;
  std::string output;
  std::string trajectory;
  bool dry_run = false;
  bool copies = false;                ///< whether each rank runs the whole of each problem
  double fill = 0;                    ///< the share of device memory to replicate into; 0 if not asked
  double tuning_seconds = 2;          ///< for each plan; 0 if tuning is off
  std::string tuning_cache;           ///< empty if there is none
  std::map<std::string, int> launch;  ///< the parameters that the user has set
  std::vector<std::string> kokkos_arguments;
  harness::Settings settings;
};

/// Empty if the arguments only asked for help or the version, which has then been printed. Throws InputError.
std::optional<Options> parse_options(const std::vector<std::string>& arguments, std::ostream& out);

}  // namespace miniapp::app
