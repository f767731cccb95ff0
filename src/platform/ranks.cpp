#include "platform/ranks.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "comm/launcher.hpp"
#include "core/require.hpp"
#include "platform/process.hpp"

namespace miniapp::io {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rank, host, device, device_id, cpus, cores, threads, copy_bytes_per_second,
                                   local_rank)
}

namespace miniapp::platform {

namespace {

/// `from_all` gathers from every rank a value of any type that JSON can hold. The values travel as CBOR, a
/// binary form that keeps NaNs, and text in any encoding.
template <class T>
std::vector<T> from_all(Transport* transport, const T& own) {
  std::string bytes;
  nlohmann::json::to_cbor(own, bytes);
  std::vector<T> all;
  for (const std::string& theirs : texts_of_ranks(transport, bytes))
    all.push_back(nlohmann::json::from_cbor(theirs).get<T>());
  return all;
}

template <class T>
RankGroup ranks_with_same(Transport* transport, const T& own) {
  const std::vector<T> all = from_all(transport, own);
  const int rank = transport ? transport->rank() : 0;
  return {static_cast<int>(std::ranges::count(all, own)),
          static_cast<int>(std::count(all.begin(), all.begin() + rank, own))};
}

void merge_checks(Transport* transport, std::vector<io::Check>& checks) {
  using Sent = std::tuple<std::string, double, double>;
  std::vector<Sent> own;
  for (const auto& [name, error, tolerance] : checks) own.emplace_back(name, error, tolerance);
  const auto badness = [](const io::Check& check) { return std::pair(!check.passed(), check.error); };
  checks.clear();
  for (const std::vector<Sent>& theirs : from_all(transport, own)) {
    for (std::size_t i = 0; i < theirs.size(); ++i) {
      const io::Check check{std::get<0>(theirs[i]), std::get<1>(theirs[i]), std::get<2>(theirs[i])};
      if (i == checks.size()) checks.push_back(check);
      if (badness(checks[i]) < badness(check)) checks[i] = check;
    }
  }
}

}  // namespace

RankGroup on_this_host(Transport* transport) { return ranks_with_same(transport, host_name()); }

RankGroup on_this_device(Transport* transport, const std::string& device_id) {
  return ranks_with_same(transport, std::pair(host_name(), device_id));
}

std::optional<int> local_rank(Transport* transport) {
  return transport && transport->size() > 1 ? on_this_host(transport).place : launchers_local_rank();
}

int fair_thread_count(Transport* transport) {
  const std::vector<int> cpus = cpus_of_process();
  const int ranks = ranks_with_same(transport, std::pair(host_name(), cpus)).ranks;
  return std::max(static_cast<int>(cpus.size()) / ranks, 1);
}

std::vector<io::Rank> describe_ranks(Transport* transport, const io::Rank& own) {
  return from_all(transport, own);
}

void require_agreement(Transport* transport, const std::string& own, const std::string& subject) {
  const std::vector<std::string> all = texts_of_ranks(transport, own);
  const auto other =
      std::ranges::find_if(all, [&](const std::string& theirs) { return theirs != all.front(); });
  require(other == all.end(), "ranks 0 and ", other - all.begin(), " differ in ", subject);
}

void merge_reports(Transport* transport, const std::string& device_id, io::WorkloadReport& report) {
  if (!transport) return;
  const auto keep_largest = [&]<class T>(T& value) {
    value = static_cast<T>(largest_of_ranks(transport, static_cast<double>(value)));
  };
  require_agreement(transport, text(report.kernels.size()), "the kernels that they ran");
  for (io::KernelReport& kernel : report.kernels) {
    merge_checks(transport, kernel.checks);
    keep_largest(kernel.setup_seconds);
    keep_largest(kernel.cache_bytes);
    const double spent = total_of_ranks(transport, kernel.communication_seconds.value_or(0));
    if (kernel.communication_seconds) kernel.communication_seconds = spent / transport->size();
    keep_largest(kernel.sent_bytes);
  }
  for (const auto& notes : from_all(transport, report.notes)) {
    for (const std::string& note : notes) {
      if (std::ranges::count(report.notes, note) == 0) report.notes.push_back(note);
    }
  }
  keep_largest(report.peak_bytes);
  keep_largest(report.peak_host_bytes);

  const double clock = least_of_ranks(transport, report.clock_hertz.value_or(INFINITY));
  if (std::isfinite(clock)) report.clock_hertz = clock;
  const bool reads_meter = on_this_device(transport, device_id).place == 0;
  const double joules = total_of_ranks(transport, reads_meter ? report.joules.value_or(NAN) : 0);
  report.joules = std::isnan(joules) ? std::nullopt : std::optional(joules);
}

}  // namespace miniapp::platform
