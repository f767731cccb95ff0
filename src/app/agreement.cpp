#include "app/agreement.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/build_info.hpp"
#include "platform/ranks.hpp"
#include "platform/runtime.hpp"

namespace miniapp::app {

namespace {

template <class Value>
void require_same(Transport* ranks, const char* what, const Value& value) {
  platform::require_agreement(ranks, fmt::format("{}", value), text("their input or their options: ", what));
}

void take_from_first_rank(Transport* ranks, const char* flag, std::string& file) {
  const std::string first = texts_of_ranks(ranks, file).front();
  require(file.empty() || !first.empty(), flag, " must be given to rank 0, which writes the files");
  file = first;
}

}  // namespace

void agree_on_options(Transport* ranks, std::optional<Options>& options) {
  const io::BuildInfo build = io::build_info();
  platform::require_agreement(ranks, text(build.version, " ", build.commit, " ", platform::back_end()),
                              "the version or the back end of their builds");
  require_same(ranks, "--help or --version", options.has_value());
  if (!options) return;

  require_same(ranks, "--self-test", options->self_test);
  const harness::Settings& settings = options->settings;
  std::vector<std::string> variants;
  for (const Variant variant : settings.variants) variants.emplace_back(backend::name_of(variant));
  require_same(ranks, "--variant", variants);
  require_same(ranks, "--precision", options->precision);
  require_same(ranks, "--fill", options->fill);
  require_same(ranks, "--repeat", settings.repeat);
  require_same(ranks, "--sustain", settings.sustain_seconds);
  require_same(ranks, "--launch", options->launch);
  require_same(ranks, "--tune-seconds or --no-tune", options->tuning_seconds);
  require_same(ranks, "--copies", options->copies);
  require_same(ranks, "--dry-run", options->dry_run);
  require_same(ranks, "--ranks", options->planned_ranks);
  take_from_first_rank(ranks, "--json", options->json);
  take_from_first_rank(ranks, "--output", options->output);
  take_from_first_rank(ranks, "--trajectory", options->trajectory);
}

void require_same_jobs(Transport* ranks, const std::vector<Job>& jobs) {
  std::vector<std::string> hashes;
  std::vector<GridShape> replicas;
  for (const Job& job : jobs) {
    hashes.push_back(job.report.problem_hash);
    replicas.push_back(job.report.replicate);
  }
  require_same(ranks, "the workloads or --only", hashes);
  require_same(ranks, "--replicate", replicas);
}

}  // namespace miniapp::app
