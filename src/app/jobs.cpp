#include "app/jobs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "app/table.hpp"
#include "backends/device.hpp"
#include "backends/host/linux.hpp"
#include "core/host_loops.hpp"
#include "io/problem_hash.hpp"
#include "math/lattice.hpp"
#include "platform/ranks.hpp"
#include "workloads/kinds.hpp"

namespace miniapp::app {

namespace {

io::Memory estimate(const harness::Workload& workload) {
  const io::Memory memory = workload.peak_memory();
  return device_is_host() ? io::Memory{memory.device + memory.host} : memory;
}

/// The result has the most replicas that fit, among shapes that are nearly cubes. It is 1x1x1 if none fits.
GridShape largest_replication(const std::function<bool(GridShape)>& fits) {
  constexpr int longest = 9999;   // --replicate has the same limit.
  constexpr int most_excess = 3;  // A shape's edge may exceed the side of the largest cube by this much.
  int side = 1;
  for (int step = 1; step > 0;) {  // The steps grow at first, and then shrink.
    const int next = side + step;
    const bool more = next <= longest - most_excess && fits({next, next, next});
    step = more && side == step ? 2 * step : step / 2;
    if (more) side = next;
  }

  std::vector<GridShape> shapes;
  for (int a = side; a <= side + most_excess; ++a) {
    for (int b = std::max(side - 1, 1); b <= a; ++b) {
      for (int c = std::max(side - 1, 1); c <= b; ++c) {
        if (point_count({a, b, c}) > point_count({side, side, side})) shapes.push_back({a, b, c});
      }
    }
  }
  std::ranges::sort(shapes, {}, [](const GridShape& shape) { return std::pair(point_count(shape), shape); });
  GridShape best{side, side, side};
  for (std::size_t low = 0, high = shapes.size(); low < high;) {
    const std::size_t middle = (low + high) / 2;
    if (fits(shapes[middle])) {
      best = shapes[middle];
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return best;
}

GridShape replication_to_fill(const Options& options, const io::Group& group, const KeptResults& earlier) {
  harness::Settings settings = options.settings;
  Transport* const ranks = settings.transport.get();
  const backend::Capacity device = backend::device_memory();
  const int on_device = platform::on_this_device(ranks, backend::device_id()).ranks,
            on_host = platform::on_this_host(ranks).ranks;
  constexpr double library_bytes = 0x1p28;  // Each rank's BLAS has yet to take its buffers.
  const auto room = [](const backend::Capacity& memory, int users) {
    return static_cast<double>(memory.available) / users - library_bytes;
  };
  const double limit = least_of_ranks(
      ranks, std::min(options.fill * static_cast<double>(device.total) / on_device, room(device, on_device)));
  const double host_limit = least_of_ranks(ranks, room(backend::host_memory(), on_host));
  const double least = estimate(*workloads::read_workload(group, settings)).device;
  return largest_replication([&](GridShape replicas) {
    settings.replicate = replicas;
    try {
      const auto workload = workloads::read_workload(group, settings);
      const io::Memory own = estimate(*workload);
      const io::Memory memory = earlier.then(options, group.string("kind"), *workload).added_to(own);
      return own.device > least && memory.device <= limit && memory.host <= host_limit;
    } catch (const InputError&) {  // This kind cannot have so many replicas.
      return false;
    }
  });
}

Job read_job(const Options& options, const io::Group& group, const std::string& name,
             const KeptResults& earlier) {
  auto settings = std::make_unique<harness::Settings>(options.settings);
  if (options.fill > 0) settings->replicate = replication_to_fill(options, group, earlier);
  auto workload = workloads::read_workload(group, *settings);
  // The unread members are listed now, because the hash reads them all.
  const std::vector<std::string> unread = group.unread_members();
  io::WorkloadReport report{.name = name,
                            .kind = group.string("kind"),
                            .problem = workload->problem(),
                            .problem_hash = io::problem_hash(group),
                            .replicate = harness::read_replicas(group, *settings),
                            .estimate = estimate(*workload)};
  if (settings->ranks > 1) report.estimated_traffic = workload->traffic();
  if (options.fill > 0) {
    report.notes.push_back(fmt::format(
        "--fill chose --replicate {}, for {:.0f}% of the memory", fmt::join(settings->replicate, "x"),
        100 * platform::on_this_device(settings->transport.get(), backend::device_id()).ranks *
            report.estimate.device / static_cast<double>(backend::device_memory().total)));
  }
  if (!unread.empty()) {
    report.notes.push_back(
        fmt::format("not read, since this kind has no such input: {}", fmt::join(unread, ", ")));
  }
  const KeptResults kept = earlier.then(options, report.kind, *workload);
  return {std::move(settings), std::move(workload), std::move(report), kept};
}

}  // namespace

std::vector<Job> read_jobs(const Options& options) {
  const io::Group all =
      blaming(options.input, "", [&] { return io::Group::open_input(options.input).group("workloads"); });
  const auto names = blaming(options.input, all.path(), [&] {
    all.allow_attributes({});
    auto members = all.members();
    require(!members.empty(), "there are no workloads");
    for (const std::string& name : options.only) {
      require(std::ranges::count(members, name) > 0, "--only names \"", name,
              "\", but the workloads are: ", fmt::format("{}", fmt::join(members, ", ")));
    }
    return members;
  });

  std::vector<Job> jobs;
  for (const std::string& name : names) {
    if (!options.only.empty() && std::ranges::count(options.only, name) == 0) continue;
    const KeptResults earlier = jobs.empty() ? KeptResults() : jobs.back().kept;
    jobs.push_back(blaming(options.input, all.path() + "/" + name,
                           [&] { return read_job(options, all.group(name), name, earlier); }));
  }
  return jobs;
}

void check_memory(const std::vector<Job>& jobs, Transport* ranks) {
  const int on_device = platform::on_this_device(ranks, backend::device_id()).ranks,
            on_host = platform::on_this_host(ranks).ranks;
  for (const Job& job : jobs) {
    const auto check = [&](double io::Memory::* part, int sharers, const backend::Capacity& memory,
                           const char* where) {
      const double each = job.kept.added_to(job.report.estimate).*part;
      const auto available = static_cast<double>(memory.available);
      if (each * sharers <= available) return;
      throw ResourceError(
          text("out of memory: ", job.report.name, " needs about ", format_bytes(each * sharers), where,
               sharers > 1 ? text(" for ", sharers, " ranks") : "",
               each > job.report.estimate.*part ? " with the results that are kept for the outputs" : "",
               ", and ", format_bytes(available), " is available"));
    };
    check(&io::Memory::device, on_device, backend::device_memory(), device_is_host() ? "" : " on the device");
    check(&io::Memory::host, on_host, backend::host_memory(), " on the host");
  }
}

io::Memory peak_of_run(const std::vector<Job>& jobs) {
  io::Memory peak;
  for (const Job& job : jobs) {
    const auto [device, host] = job.kept.added_to(job.report.estimate);
    peak = {std::max(peak.device, device), std::max(peak.host, host)};
  }
  return peak;
}

}  // namespace miniapp::app
