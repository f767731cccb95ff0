#include "app/driver.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <ostream>

#include "app/agreement.hpp"
#include "app/jobs.hpp"
#include "app/outputs.hpp"
#include "app/self_test.hpp"
#include "app/table.hpp"
#include "comm/launcher.hpp"
#include "comm/phase.hpp"
#include "harness/tuner.hpp"
#include "io/build_info.hpp"
#include "io/problem_hash.hpp"
#include "io/tuning_cache.hpp"
#include "platform/failure.hpp"
#include "platform/machine.hpp"
#include "platform/runtime.hpp"

namespace miniapp::app {

namespace {

using Warn = std::function<void(const std::string&)>;

constexpr const char* our_fault = "internal error, which is a bug in miniapp: ";

/// Only the first rank prints and writes files.
bool is_first(const Transport* ranks) { return !ranks || ranks->rank() == 0; }

/// The setting names everything outside a plan that its best launch parameters depend on.
std::string tuning_setting(const Options& options, const io::Machine& machine) {
  const io::BuildInfo build = io::build_info();
  std::string setting =
      text(machine.device, "; ", machine.back_end, machine.on_host ? text(" ", machine.threads) : "", "; ",
           build.version, " ", build.commit, build.modified ? " modified" : "", "; ", build.compiler, " ",
           build.flags);
  if (machine.ranks.size() > 1)
    setting += text("; ", machine.ranks.size(), machine.copies ? " copies" : " ranks");
  for (const auto& [name, value] : options.launch) setting += text("; ", name, "=", value);
  return setting;
}

std::shared_ptr<harness::Tuner> make_tuner(const Options& options, const io::Machine& machine,
                                           const Warn& warn) {
  if (options.tuning_seconds == 0) return {};
  Transport* const ranks = options.settings.transport.get();
  harness::Tuner::Surroundings surroundings{
      .warn = warn,
      .alone = ranks == nullptr,
      .first_rank = is_first(ranks),
      .from_first_rank = [ranks](const std::string& own) { return texts_of_ranks(ranks, own).front(); },
      .largest_of_ranks = std::bind_front(largest_of_ranks, ranks)};
  if (!options.tuning_cache.empty()) {
    const io::TuningCache cache(options.tuning_cache, tuning_setting(options, machine), warn);
    surroundings.load = std::bind_front(&io::TuningCache::load, cache);
    surroundings.store = std::bind_front(&io::TuningCache::store, cache);
  }
  return std::make_shared<harness::Tuner>(options.tuning_seconds, surroundings);
}

ExitStatus run_jobs(const Options& options, std::vector<Job> jobs, std::ostream& out, std::ostream& errors) {
  Transport* const ranks = options.settings.transport.get();
  enter_phase("measuring the machine");
  io::Report report{options.input, options.precision, platform::measure_machine(ranks),
                    options.tuning_seconds, options.tuning_cache};
  report.machine.copies = options.copies;
  report.date = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)));
  report.command_line = options.arguments;
  report.command_line.insert(report.command_line.begin(), "miniapp");
  if (is_first(ranks) && !options.json.empty()) report.input_hash = io::file_hash(options.input);
  // The check is repeated, because the BLAS has now taken the buffers that it keeps.
  enter_phase("checking the memory");
  check_memory(jobs, ranks);
  std::vector<std::string> warnings;
  const Warn warn = [&](const std::string& warning) {
    if (!is_first(ranks) || std::ranges::count(warnings, warning) > 0) return;
    options.settings.progress("");
    errors << "miniapp: warning: " << warnings.emplace_back(warning) << '\n';
  };
  const auto tuner = make_tuner(options, report.machine, warn);
  for (const Job& job : jobs) report.unfinished.push_back(job.report.name);

  out << format_heading(report) << std::flush;
  for (Job& job : jobs) {
    job.settings->tuner = tuner;
    blaming(options.input, "/workloads/" + job.report.name,
            [&] { harness::run_workload(*job.workload, *job.settings, job.report); });
    options.settings.progress("");
    const bool keeps = keeps_arrays(options, job.report.kind);
    std::erase_if(job.report.results, [&](const auto& result) {
      const io::Array& array = result.second;
      return !array.shape.empty() && !(keeps && (is_first(ranks) || array.rows));
    });
    report.workloads.push_back(std::move(job.report));
    report.unfinished.erase(report.unfinished.begin());
    report.launch_parameters = options.settings.launch->used();
    for (const auto& [name, value] : options.launch) {
      if (report.unfinished.empty() && !report.launch_parameters.contains(name))
        warn("nothing in this run has a launch parameter " + name);
    }
    report.warnings = io::warnings_about(report, io::build_info().flags);

    out << format_workload(report.workloads.back())
        << (report.unfinished.empty() ? format_summary(report) : "") << std::flush;
    report.warnings.insert(report.warnings.end(), warnings.begin(), warnings.end());
    enter_phase("saving the outputs");
    save_outputs(options, report);
  }
  return report.verified() ? verified : failed;
}

ExitStatus run_input(const Options& options, std::ostream& out, std::ostream& errors) {
  Transport* const ranks = options.settings.transport.get();
  std::optional<platform::Runtime> runtime;  // A dry run needs no device, unless it is to fill one.
  const auto start_kokkos = [&] {
    enter_phase("starting Kokkos");
    if (!runtime) runtime.emplace(options.kokkos_arguments, ranks);
  };
  if (options.fill > 0) start_kokkos();
  enter_phase("reading the input");
  std::vector<Job> jobs = read_jobs(options);
  require_same_jobs(ranks, jobs);
  require(options.trajectory.empty() ||
              std::ranges::any_of(jobs, [](const Job& job) { return job.report.kind == "md"; }),
          "--trajectory needs a workload of kind md, and this run has none");
  enter_phase("checking the outputs");
  if (is_first(ranks)) check_outputs(options);
  if (options.dry_run) {
    for (const Job& job : jobs) out << format_plan(job.report, options.settings.ranks);
    if (jobs.back().kept.after > 0)
      out << "with the results that are kept for the outputs, the run needs "
          << format_memory(peak_of_run(jobs)) << '\n';
    return verified;
  }
  start_kokkos();
  for (const Job& job : jobs)
    blaming(options.input, "/workloads/" + job.report.name, [&] { job.workload->check_device(); });
  enter_phase("checking the memory");
  check_memory(jobs, ranks);
  return run_jobs(options, std::move(jobs), out, errors);
}

}  // namespace

ExitStatus run_program(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& errors,
                       const std::function<void(harness::Settings&)>& adjust) {
  const std::shared_ptr<Transport> joined = join_ranks();
  const std::shared_ptr<Transport> ranks = joined && joined->size() > 1 ? joined : nullptr;
  name_rank(ranks ? ranks->rank() : -1);
  std::ostringstream unseen;
  std::ostream& shown = is_first(ranks.get()) ? out : unseen;
  std::optional<Options> options;
  const auto complain = [&](ExitStatus status, std::string message) {
    if (options) options->settings.progress("");
    std::ranges::replace_if(message, [](unsigned char c) { return c < ' '; }, ' ');
    const auto explain = [&] { errors << text("miniapp: ", whereabouts(), message, "\n") << std::flush; };
    ranks ? ranks->fail(status, explain) : explain();
    return status;
  };
  try {
    options = parse_options(arguments, shown);
    agree_on_options(ranks.get(), options);
    if (!options) return verified;
    require_launched_ranks(joined.get());
    options->settings.transport = ranks;
    const int launched = ranks ? ranks->size() : 1;
    if (!options->copies)
      options->settings.ranks = options->planned_ranks > 0 ? options->planned_ranks : launched;
    adjust(options->settings);
    if (!is_first(ranks.get())) options->settings.progress = [](const std::string&) {};
    const ExitStatus status =
        options->self_test ? run_self_test(*options, shown) : run_input(*options, shown, errors);
    require(shown.flush().good(), "standard output cannot be written; is its disk full?");
    wait_for_ranks(ranks.get());  // A launcher ends all ranks once any has left with a failing status.
    return status;
  } catch (const std::bad_alloc&) {
    return complain(no_resources, "out of memory on the host");
  } catch (const std::exception& error) {
    const platform::Fault fault = platform::fault_of(error);
    if (fault == platform::Fault::program) return complain(internal_error, text(our_fault, error.what()));
    return complain(fault == platform::Fault::input ? bad_input : no_resources, error.what());
  } catch (...) {
    return complain(internal_error, text(our_fault, "an exception of an unknown type"));
  }
}

}  // namespace miniapp::app
