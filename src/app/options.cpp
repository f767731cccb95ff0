#include "app/options.hpp"

#include <CLI/CLI.hpp>

#include <regex>

#include "io/build_info.hpp"
#include "workloads/machine.hpp"

namespace miniapp::app {

namespace {

constexpr const char* footer =
    R"(Arguments that start with --kokkos-, such as --kokkos-num-threads=4, go to Kokkos.

Exit status: 0 verified, 1 verification failed, 2 bad input or usage, 3 out of memory or device error.)";

#ifdef MINIAPP_WITH_CUDA
constexpr bool has_cuda = true;
#else
constexpr bool has_cuda = false;
#endif

std::vector<Variant> parse_variants(const std::string& name) {
  require(name != "cuda" || has_cuda, "--variant cuda needs a CUDA build, which tools/build.sh cuda makes");
  std::vector<Variant> variants;
  for (const Variant variant : {Variant::best, Variant::parent, Variant::portable, Variant::cuda}) {
    const bool in_all = variant != Variant::best && (has_cuda || variant != Variant::cuda);
    if (name == workloads::name_of(variant) || (name == "all" && in_all)) variants.push_back(variant);
  }
  return variants;
}

GridShape parse_copies(const std::string& value) {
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
  options.launch_names.push_back(match[1]);
}

std::string version() {
  const io::BuildInfo build = io::build_info();
  return text("miniapp ", build.version, " (commit ", build.commit, build.modified ? ", modified" : "", "; ",
              workloads::back_end(), ")");
}

}  // namespace

std::optional<Options> parse_options(const std::vector<std::string>& arguments, std::ostream& out) {
  Options options;
  std::string variant = "best";
  std::string precision = "double";
  std::string replicate = "1x1x1";
  std::vector<std::string> launch;

  CLI::App app("Times and verifies the kernels of production physics codes, in Kokkos.", "miniapp");
  app.footer(footer);
  app.set_version_flag("--version", version());
  app.add_option("INPUT", options.input, "The workloads to run, such as inputs/water.h5")
      ->required()
      ->type_name("FILE.h5");
  app.add_option("--only", options.only, "Run only these workloads")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("NAME,...");
  app.add_option("--variant", variant, "The implementation of each kernel (default: best)")
      ->check(CLI::IsMember({"best", "parent", "portable", "cuda", "all"}))
      ->type_name("");
  app.add_option("--precision", precision, "A kernel that lacks it uses the nearest (default: double)")
      ->check(CLI::IsMember({"double", "single", "half"}))
      ->type_name("");
  app.add_option("--replicate", replicate, "Copies of each problem along its three axes")->type_name("AxBxC");
  app.add_option("--repeat", options.settings.repeat,
                 "Timed calls per kernel (default: 1 to 200, by their length)")
      ->check(CLI::Range(1, 1000000).description(""))
      ->type_name("N");
  app.add_option("--json", options.json, "Write the report to this file")->type_name("REPORT.json");
  app.add_option("--output", options.output, "Write the results to this file")->type_name("RESULTS.h5");
  app.add_option("--launch", launch, "Set launch parameters; a report lists those in use")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("NAME=N,...");
  app.add_flag("--dry-run", options.dry_run, "Check the input and list its workloads, without running them");

  std::vector<std::string> own;  // CLI11 takes them last first
  for (const std::string& argument : arguments) {
    auto& list = argument.starts_with("--kokkos-") ? options.kokkos_arguments : own;
    list.insert(&list == &own ? list.begin() : list.end(), argument);
  }
  if (std::ranges::count(options.kokkos_arguments, "--kokkos-help") > 0) {
    const workloads::Runtime prints_the_help({"--kokkos-help"});
    return std::nullopt;
  }
  try {
    app.parse(own);
  } catch (const CLI::Success& request) {
    app.exit(request, out);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError(text(error.what(), "; see miniapp --help"));
  }

  options.settings.variants = parse_variants(variant);
  options.settings.single_precision = precision != "double";
  options.settings.replicate = parse_copies(replicate);
  for (const std::string& value : launch) set_launch_parameter(value, options);
  return options;
}

}  // namespace miniapp::app
