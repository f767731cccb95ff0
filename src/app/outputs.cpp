#include "app/outputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <set>

#include "app/signals.hpp"
#include "io/file_kind.hpp"
#include "io/output.hpp"
#include "io/replace_file.hpp"

namespace miniapp::app {

namespace {

using io::FileKind;

struct Output {
  const char* flag;
  std::string file;
  FileKind kind;
};

/// These are the outputs that were asked for, which the tuning cache is not among.
std::vector<Output> outputs_of(const Options& options) {
  std::vector<Output> outputs{{"--json", options.json, FileKind::report},
                              {"--output", options.output, FileKind::results},
                              {"--trajectory", options.trajectory, FileKind::trajectory}};
  std::erase_if(outputs, [](const Output& output) { return output.file.empty(); });
  return outputs;
}

bool same_file(const std::string& a, const std::string& b) {
  if (a.empty() || b.empty()) return false;
  std::error_code ignored;
  const auto resolved = io::resolve(a, ignored);
  return !resolved.empty() && resolved == io::resolve(b, ignored);
}

void require_separate_files(const Options& options) {
  std::vector<Output> outputs = outputs_of(options);
  outputs.push_back({"--tune-cache", options.tuning_cache, FileKind::tuning_cache});
  for (std::size_t n = 0; n < outputs.size(); ++n) {
    const auto& [flag, file, kind] = outputs[n];
    require(!same_file(file, options.input), file, ": is the input, which is never overwritten");
    for (std::size_t m = 0; m < n; ++m)
      require(!same_file(file, outputs[m].file), file, ": ", outputs[m].flag, " and ", flag,
              " need different files");
  }
}

/// The text tells someone who stops the run which of its outputs are its own.
std::string account_of(const Options& options, const std::set<FileKind>& saved) {
  std::vector<const char*> own, others;
  for (const Output& output : outputs_of(options))
    (saved.contains(output.kind) ? own : others).push_back(output.flag);
  std::string account;
  if (!own.empty())
    account += fmt::format("; the workloads that finished are saved for {}", fmt::join(own, ", "));
  if (!others.empty())
    account += fmt::format("; nothing was written for {}, so any file there is an earlier run's",
                           fmt::join(others, ", "));
  return account;
}

}  // namespace

void check_outputs(const Options& options) {
  require_separate_files(options);
  for (const Output& output : outputs_of(options)) {
    io::require_replaceable(output.file, output.kind);
    if (!options.dry_run) io::check_writable(output.file);
  }
  // A cache that is unreadable, or that the user did not choose, costs only a warning when it is not saved.
  if (options.named_tuning_cache && access(options.tuning_cache.c_str(), R_OK) == 0)
    io::require_replaceable(options.tuning_cache, FileKind::tuning_cache);
  DelayedSignals().set_account(account_of(options, {}));
}

void save_outputs(const Options& options, const io::Report& report) {
  const auto is_due = [&](const std::string& file) {
    return !file.empty() && (report.unfinished.empty() || !io::is_stream(file));
  };
  Transport* const ranks = options.settings.transport.get();
  // Only the first rank's host need have the file.
  const bool results_are_due = texts_of_ranks(ranks, is_due(options.output) ? "due" : "").front() == "due";
  if (ranks && ranks->rank() > 0) {
    if (results_are_due) io::write_results(options.output, report, ranks);
    return;
  }
  const DelayedSignals guard;
  std::set<FileKind> saved;
  if (is_due(options.json)) {
    io::write_json_report(options.json, report);
    saved.insert(FileKind::report);
  }
  if (results_are_due) {
    io::write_results(options.output, report, ranks);
    saved.insert(FileKind::results);
  }
  if (is_due(options.trajectory) && io::write_trajectory(options.trajectory, report))
    saved.insert(FileKind::trajectory);
  guard.set_account(account_of(options, saved));
}

}  // namespace miniapp::app
