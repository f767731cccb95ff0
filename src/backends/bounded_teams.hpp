#pragma once

#include "core/kernel.hpp"

namespace miniapp::backend {

/// A kernel that needs many registers promises that no team has more threads than this. Without the promise,
/// HIP allows for 1024 threads, which leaves each 128 registers. The other compilers need none.
#ifdef KOKKOS_ENABLE_HIP
template <unsigned MostThreads>
using BoundedTeams = Kokkos::TeamPolicy<ExecutionSpace, Kokkos::LaunchBounds<MostThreads, 1>>;
#else
template <unsigned MostThreads>
using BoundedTeams = TeamPolicy;
#endif

/// This is `teams` with such a promise.
template <unsigned MostThreads>
BoundedTeams<MostThreads> bounded_teams(const ExecutionSpace& space, std::int64_t count, int threads) {
  return {space, static_cast<int>(count), on_host ? 1 : threads};
}

}  // namespace miniapp::backend
