#pragma once

// Where the ranks are, and how their findings become one report. All ranks call each of these together, and
// with an empty transport they describe the process alone.

#include "comm/transport.hpp"
#include "io/run_report.hpp"

namespace miniapp::platform {

/// The ranks that have something in common with this one, which is among them.
struct RankGroup {
  int ranks = 1;
  bool is_leader = true;
};

RankGroup on_this_host(Transport* transport);
/// With an empty identifier, the device is the host.
RankGroup on_this_device(Transport* transport, const std::string& device_id);
/// This rank's part of its CPUs if other ranks may run on the very same ones, and otherwise 0.
int fair_thread_count(Transport* transport);

/// In order of rank.
std::vector<io::Rank> describe_ranks(Transport* transport, const io::Rank& own);

/// Throws InputError unless every rank gives the same text.
void require_agreement(Transport* transport, const std::string& own, const std::string& subject);

/// For each call that all ranks made, the slowest rank's time.
std::vector<double> slowest_calls(Transport* transport, const std::vector<double>& seconds);

/// Gives every rank the worst of each check, all the notes, the highest peaks, and the energy of all devices.
/// The results stay each rank's own.
void merge_reports(Transport* transport, const std::string& device_id, io::WorkloadReport& report);

}  // namespace miniapp::platform
