#include "app/driver.hpp"

#include <algorithm>
#include <filesystem>
#include <ostream>

#include "app/table.hpp"
#include "io/output.hpp"
#include "workloads/machine.hpp"

namespace miniapp::app {

namespace {

namespace fs = std::filesystem;

struct Job {
  std::unique_ptr<workloads::Workload> workload;
  io::WorkloadReport report;
};

/// Does something with the input, and makes any complaint about it name the file and the object.
template <class Action>
auto blaming(const std::string& file, const std::string& object, const Action& action) {
  try {
    return action();
  } catch (const io::ObjectError& error) {
    throw InputError(file + ": " + error.what());
  } catch (const InputError& error) {
    throw InputError(file + ": " + (object.empty() ? "" : object + ": ") + error.what());
  }
}

std::vector<Job> read_jobs(const Options& options) {
  const io::Group all =
      blaming(options.input, "", [&] { return io::Group::open_input(options.input).group("workloads"); });
  const auto names = blaming(options.input, all.path(), [&] {
    auto members = all.members();
    require(!members.empty(), "there are no workloads");
    std::string list;
    for (const std::string& name : members) list += (list.empty() ? "" : ", ") + name;
    for (const std::string& name : options.only) {
      require(std::ranges::count(members, name) > 0, "--only names \"", name,
              "\", but the workloads are: ", list);
    }
    return members;
  });

  std::vector<Job> jobs;
  for (const std::string& name : names) {
    if (!options.only.empty() && std::ranges::count(options.only, name) == 0) continue;
    blaming(options.input, all.path() + "/" + name, [&] {
      const io::Group group = all.group(name);
      auto workload = workloads::read_workload(group, options.settings);
      io::WorkloadReport report{name, group.string("kind"), workload->problem()};
      jobs.push_back({std::move(workload), std::move(report)});
    });
  }
  return jobs;
}

void check_outputs(const Options& options) {
  const auto same = [](const std::string& a, const std::string& b) {
    std::error_code ignored;
    const fs::path resolved = fs::weakly_canonical(fs::absolute(a), ignored);
    return !resolved.empty() && resolved == fs::weakly_canonical(fs::absolute(b), ignored);
  };
  for (const std::string& file : {options.json, options.output}) {
    if (file.empty()) continue;
    require(!same(file, options.input), file, ": is the input, which is never overwritten");
    io::check_writable(file);
  }
  require(options.json.empty() || options.output.empty() || !same(options.json, options.output), options.json,
          ": --json and --output need different files");
}

void check_memory(const std::vector<Job>& jobs) {
  const auto available = static_cast<double>(workloads::memory_available());
  for (const auto& [workload, report] : jobs) {
    if (workload->least_bytes() <= available) continue;
    throw ResourceError(text("out of memory: ", report.name, " needs at least ",
                             format_bytes(workload->least_bytes()), ", and ", format_bytes(available),
                             " is available"));
  }
}

ExitStatus run_jobs(const Options& options, std::ostream& out, std::ostream& errors) {
  std::vector<Job> jobs = read_jobs(options);
  if (options.dry_run) {
    for (const Job& job : jobs)
      out << format_title(job.report) << "; at least " << format_bytes(job.workload->least_bytes()) << '\n';
    return verified;
  }
  check_outputs(options);
  const workloads::Runtime runtime(options.kokkos_arguments);
  check_memory(jobs);

  io::Report report{options.input, workloads::measure_machine()};
  out << format_heading(report) << std::flush;
  for (Job& job : jobs) {
    blaming(options.input, "/workloads/" + job.report.name,
            [&] { workloads::run_workload(*job.workload, options.settings, job.report); });
    options.settings.progress("");
    out << format_workload(job.report) << std::flush;
    if (options.output.empty())
      std::erase_if(job.report.results, [](const auto& result) { return !result.second.shape.empty(); });
    report.workloads.push_back(std::move(job.report));
  }
  out << format_summary(report) << std::flush;

  report.launch_parameters = options.settings.launch->used();
  for (const std::string& name : options.launch_names) {
    if (!report.launch_parameters.contains(name))
      errors << "miniapp: warning: nothing in this run has a launch parameter " << name << '\n';
  }
  if (!options.json.empty()) io::write_json_report(options.json, report);
  if (!options.output.empty()) io::write_results(options.output, report);
  return report.verified() ? verified : failed;
}

}  // namespace

ExitStatus run_program(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& errors,
                       const std::function<void(workloads::Settings&)>& adjust) {
  std::optional<Options> options;
  const auto complain = [&](ExitStatus status, std::string message) {
    if (options) options->settings.progress("");
    std::ranges::replace(message, '\n', ' ');
    errors << "miniapp: " << message << '\n';
    return status;
  };
  try {
    options = parse_options(arguments, out);
    if (!options) return verified;
    adjust(options->settings);
    return run_jobs(*options, out, errors);
  } catch (const InputError& error) {
    return complain(bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return complain(no_resources, "out of memory on the host");
  } catch (const std::exception& error) {  // ResourceError, and Kokkos's failures to allocate or to launch
    return complain(no_resources, error.what());
  }
}

}  // namespace miniapp::app
