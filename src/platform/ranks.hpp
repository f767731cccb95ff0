#pragma once

// These functions find where the ranks are, and merge their findings into one report. All ranks call each of
// them together, and with an empty transport they describe the process alone.

#include "comm/transport.hpp"
#include "io/run_report.hpp"

namespace miniapp::platform {

/// A group is the ranks that share something, such as a host, with this rank. It includes this rank.
struct RankGroup {
  int ranks = 1;
  int place = 0;  ///< This many of them have lower ranks.
};

RankGroup on_this_host(Transport* transport);
/// With an empty identifier, the device is the host.
RankGroup on_this_device(Transport* transport, const std::string& device_id);
/// The result is this rank's place on its host. A process that has joined no others takes it from its
/// launcher, and without one has none.
std::optional<int> local_rank(Transport* transport);
/// The count is this rank's share of its CPUs, among the ranks that may run on the very same ones.
int fair_thread_count(Transport* transport);

/// The descriptions are in order of rank.
std::vector<io::Rank> describe_ranks(Transport* transport, const io::Rank& own);

/// Every rank must give the same text, or else all throw InputError.
void require_agreement(Transport* transport, const std::string& own, const std::string& subject);

/// Every rank receives the worst of each check, all the notes, the highest peaks, and the energy of all
/// devices. The results stay each rank's own.
void merge_reports(Transport* transport, const std::string& device_id, io::WorkloadReport& report);

}  // namespace miniapp::platform
