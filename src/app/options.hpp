#pragma once

#include <iosfwd>
#include <optional>

#include "harness/workload.hpp"

namespace miniapp::app {

struct Options {
  std::vector<std::string> arguments;  ///< They are as the user gave them.
  std::string input;
  std::vector<std::string> only;
  std::string precision = "double";
  std::string json;
  std::string output;
  std::string trajectory;
  bool dry_run = false;
  int planned_ranks = 0;  ///< A dry run describes a run on this many ranks. It is 0 if not asked.
  bool self_test = false;
  bool copies = false;                ///< If true, each rank runs the whole of each problem.
  double fill = 0;                    ///< Replicas fill this share of device memory. It is 0 if not asked.
  double tuning_seconds = 2;          ///< Each plan may be tuned for this long. It is 0 if tuning is off.
  std::string tuning_cache;           ///< The path is empty if there is no cache.
  bool named_tuning_cache = false;    ///< If true, the user chose that path.
  std::map<std::string, int> launch;  ///< The user has set these launch parameters.
  std::vector<std::string> kokkos_arguments;
  harness::Settings settings;
};

/// The result names the program, its version, its commit and its back end.
std::string version();

/// The result is empty if the arguments only asked for help or the version, which has then been printed. A
/// bad argument throws InputError.
std::optional<Options> parse_options(const std::vector<std::string>& arguments, std::ostream& out);

}  // namespace miniapp::app
