#pragma once

#include "core/kernel.hpp"

namespace miniapp {

/// The result is the host's execution space, which is `space` itself if kernels run on the host.
template <class Space>
auto host_threads(const Space& space) {
  if constexpr (on_host) {
    return space;
  } else {
    return Kokkos::DefaultHostExecutionSpace();
  }
}

/// This loop calls work(item, thread) on the host for items of uneven cost, and waits. Threads take short
/// runs of items as they fall free. `thread` is below host_threads(space).concurrency(), so each thread can
/// index a workspace of its own.
template <class Work>
void share_among_threads(const std::string& label, const ExecutionSpace& space, std::int64_t items,
                         const Work& work) {
  const auto host = host_threads(space);
  const int threads = host.concurrency();
  constexpr int runs_per_thread = 64, longest_run = 8;
  const std::int64_t run = std::clamp<std::int64_t>(items / threads / runs_per_thread, 1, longest_run);
  std::int64_t next = 0;
  Kokkos::parallel_for(label, Kokkos::RangePolicy(host, 0, threads), [&](int thread) {
    for (auto first = Kokkos::atomic_fetch_add(&next, run); first < items;
         first = Kokkos::atomic_fetch_add(&next, run)) {
      for (std::int64_t item = first; item < std::min(first + run, items); ++item) work(item, thread);
    }
  });
  host.fence(label);
}

}  // namespace miniapp
