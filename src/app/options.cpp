#include "app/options.hpp"

#include <CLI/CLI.hpp>

#include <regex>

#include "io/build_info.hpp"
#include "platform/runtime.hpp"

namespace miniapp::app {

namespace {

constexpr const char* footer =
    R"(Arguments that start with --kokkos-, such as --kokkos-num-threads=4, go to Kokkos.

Exit status: 0 verified, 1 verification failed, 2 bad input or usage, 3 out of memory or device error,
4 a bug in miniapp.)";

GridShape parse_replication(const std::string& value) {
  std::smatch match;
  require(std::regex_match(value, match, std::regex("([1-9]\\d{0,3})[xX]([1-9]\\d{0,3})[xX]([1-9]\\d{0,3})")),
          "--replicate needs three numbers from 1 to 9999, as in 3x1x2, not \"", value, "\"");
  return {std::stoi(match[1]), std::stoi(match[2]), std::stoi(match[3])};
}

void set_launch_parameter(const std::string& value, Options& options) {
  std::smatch match;
  require(std::regex_match(value, match, std::regex("([\\w.]{1,80})=(\\d{1,9})")),
          "--launch needs NAME=NUMBER, not \"", value, "\"");
  options.settings.launch->set(match[1], std::stoi(match[2]));
  options.launch[match[1]] = std::stoi(match[2]);
}

/// The value may be a fraction or a percentage.
double parse_share(const std::string& value) {
  std::smatch match;
  const bool is_number = std::regex_match(value, match, std::regex("(\\d{0,9}\\.?\\d{1,9})(%?)"));
  const double share = is_number ? std::stod(match[1]) / (match[2].length() > 0 ? 100 : 1) : 0;
  require(share > 0 && share <= 1, "--fill needs a share of the memory, as in 0.8 or 80%, not \"", value,
          "\"");
  return share;
}

std::string default_tuning_cache() {
  for (const auto& [variable, folder] : {std::pair{"XDG_CACHE_HOME", ""}, {"HOME", "/.cache"}}) {
    if (const char* root = std::getenv(variable); root != nullptr && *root != '\0')
      return text(root, folder, "/miniapp/tuning.json");
  }
  return {};
}

}  // namespace

std::string version() {
  const io::BuildInfo build = io::build_info();
  return text("miniapp ", build.version, " (commit ", build.commit, build.modified ? ", modified" : "", "; ",
              platform::back_end(), ")");
}

std::optional<Options> parse_options(const std::vector<std::string>& arguments, std::ostream& out) {
  Options options;
  options.arguments = arguments;
  std::string variant = "best";
  std::string& precision = options.precision;
  std::string replicate = "1x1x1";
  std::string fill;
  std::vector<std::string> launch;
  bool no_tuning = false;
  options.tuning_cache = default_tuning_cache();

  CLI::App app("Times and verifies the kernels of production physics codes, in Kokkos.", "miniapp");
  app.footer(footer);
  app.set_version_flag("--version", version());
  app.add_option("INPUT", options.input, "The workloads to run, such as inputs/water.h5")
      ->type_name("FILE.h5");
  app.add_option("--only", options.only, "Run only these workloads")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("NAME,...");
  app.add_option("--variant", variant, "The implementation of each kernel (default: best)")
      ->check(CLI::IsMember(backend::variant_names()))
      ->type_name("");
  app.add_option("--precision", precision, "A kernel that lacks it uses the nearest (default: double)")
      ->check(CLI::IsMember({"double", "single", "half"}))
      ->type_name("");
  app.add_option("--replicate", replicate, "Replicas of each problem along its three axes")
      ->type_name("AxBxC");
  app.add_option("--fill", fill, "Replicate each problem to fill this share of the device's memory")
      ->excludes("--replicate")
      ->type_name("SHARE");
  constexpr int most_repeats = 1000000;
  app.add_option("--repeat", options.settings.repeat,
                 "Timed calls per kernel (default: 1 to 200, by their length)")
      ->check(CLI::Range(1, most_repeats).description(""))
      ->type_name("N");
  const CLI::Option* sustain = app.add_option("--sustain", options.settings.sustain_seconds,
                                              "Call each kernel for this long, and show any sag")
                                   ->excludes("--repeat")
                                   ->type_name("SECONDS");
  app.add_option("--json", options.json, "Write the report to this file")->type_name("REPORT.json");
  app.add_option("--output", options.output, "Write the results to this file")->type_name("RESULTS.h5");
  app.add_option("--trajectory", options.trajectory, "Write the frames of md workloads to this file")
      ->type_name("FILE.xyz");
  app.add_option("--launch", launch, "Set launch parameters; a report lists those in use")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("NAME=N,...");
  app.add_flag("--no-tune", no_tuning, "Use the built-in launch parameters, and no tuning cache");
  app.add_option("--tune-seconds", options.tuning_seconds, "The time for tuning each plan (default: 2)")
      ->envname("MINIAPP_TUNE_SECONDS")
      ->type_name("SECONDS");
  app.add_option("--tune-cache", options.tuning_cache,
                 "Where choices are kept (default: ~/.cache/miniapp/tuning.json)")
      ->envname("MINIAPP_TUNE_CACHE")
      ->type_name("FILE");
  app.add_flag("--copies", options.copies, "Under MPI, give each rank a copy of each problem, not a share");
  CLI::Option* dry_run = app.add_flag("--dry-run", options.dry_run,
                                      "Check the input and list its workloads, without running them");
  constexpr int most_ranks = 1000000;
  app.add_option("--ranks", options.planned_ranks, "Give what each of this many ranks would hold and send")
      ->check(CLI::Range(1, most_ranks).description(""))
      ->needs(dry_run)
      ->excludes("--fill")
      ->type_name("N");

  app.add_flag("--self-test", options.self_test,
               "Check each back-end function and each kernel, with no input");

  std::vector<std::string> own;  // CLI11 takes its arguments in reverse order.
  for (const std::string& argument : arguments) {
    auto& list = argument.starts_with("--kokkos-") ? options.kokkos_arguments : own;
    list.insert(&list == &own ? list.begin() : list.end(), argument);
  }
  if (std::ranges::count(options.kokkos_arguments, "--kokkos-help") > 0) {
    const platform::Runtime prints_the_help({"--kokkos-help"});
    return std::nullopt;
  }
  const std::size_t given = own.size();
  try {
    app.parse(own);
  } catch (const CLI::Success& request) {
    app.exit(request, out);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError(text(error.what(), "; see miniapp --help"));
  }

  require(options.self_test || app.count("INPUT") > 0, "INPUT is required; see miniapp --help");
  require(!options.self_test || given == 1,
          "--self-test takes no input, and no options but Kokkos's; its problems are in inputs/self-test.h5, "
          "which takes any");
  options.settings.variants = backend::variants_named(variant);
  using harness::Precision;
  options.settings.precision = precision == "double"
                                   ? Precision::bits64
                                   : (precision == "single" ? Precision::bits32 : Precision::bits16);
  options.settings.replicate = parse_replication(replicate);
  if (app.count("--fill") > 0) options.fill = parse_share(fill);
  constexpr double seconds_per_day = 86400;
  const double duration = options.settings.sustain_seconds;
  require(sustain->count() == 0 || (duration > 0 && duration <= seconds_per_day),
          "--sustain needs a positive number of seconds, up to ", seconds_per_day);
  require(options.tuning_seconds >= 0 && options.tuning_seconds <= seconds_per_day,
          "--tune-seconds needs a number from 0 to ", seconds_per_day);
  if (no_tuning) options.tuning_seconds = 0;
  if (options.tuning_seconds == 0) options.tuning_cache.clear();
  options.named_tuning_cache = app.count("--tune-cache") > 0;
  for (const std::string& value : launch) set_launch_parameter(value, options);
  return options;
}

}  // namespace miniapp::app
