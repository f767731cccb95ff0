#pragma once

// A job is a workload that a run is to do. All are read, sized and found to fit before any of them starts.

#include "app/kept_results.hpp"
#include "app/options.hpp"

namespace miniapp::app {

struct Job {
  std::unique_ptr<harness::Settings> settings;  ///< They are the user's, with this workload's replication.
  std::unique_ptr<harness::Workload> workload;
  io::WorkloadReport report;
  KeptResults kept;
};

/// With --fill, Kokkos must be running.
std::vector<Job> read_jobs(const Options& options);

/// Each job must fit the device and the host, beside the other ranks that use them and the results that are
/// kept. Otherwise the check throws ResourceError, with the amount needed.
void check_memory(const std::vector<Job>& jobs, Transport* ranks);

/// The result is the most that a rank needs at any time, with the results that it keeps.
io::Memory peak_of_run(const std::vector<Job>& jobs);

/// `action` does something with the input. Any InputError from it is made to name the file and the object.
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

}  // namespace miniapp::app
