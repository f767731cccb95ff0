#pragma once

// The workloads that a run is to do: read, sized and found to fit before any of them starts.

#include "app/options.hpp"

namespace miniapp::app {

struct Job {
  std::unique_ptr<harness::Settings> settings;  ///< the user's, with this workload's replication
  std::unique_ptr<harness::Workload> workload;
  io::WorkloadReport report;
};

/// With --fill, Kokkos must be running.
std::vector<Job> read_jobs(const Options& options);

/// Throws ResourceError, with the amount needed, unless each fits the device and the host, beside
/// the other ranks that use them.
void check_memory(const std::vector<Job>& jobs, Transport* ranks);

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

}  // namespace miniapp::app
