#pragma once

#include "core/kernel.hpp"

namespace miniapp::backend {

/// A kernel that needs many registers promises that no team has more threads than this. Without the promise,
/// HIP allows for 1024 threads, which leaves each 128 registers. The other compilers need none, but take one
/// that says how many teams must share a multiprocessor. HIP would read that as waves per SIMD, and spill.
#ifdef KOKKOS_ENABLE_HIP
template <unsigned MostThreads, unsigned TeamsPerMultiprocessor>
using Bounds = Kokkos::LaunchBounds<MostThreads, 1>;
#else
template <unsigned MostThreads, unsigned TeamsPerMultiprocessor>
using Bounds = Kokkos::LaunchBounds<TeamsPerMultiprocessor == 0 ? 0 : MostThreads, TeamsPerMultiprocessor>;
#endif

template <unsigned MostThreads, unsigned TeamsPerMultiprocessor = 0>
using BoundedTeams = Kokkos::TeamPolicy<ExecutionSpace, Bounds<MostThreads, TeamsPerMultiprocessor>>;
template <unsigned MostThreads>
using BoundedRange =
    Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<std::int64_t>, Bounds<MostThreads, 0>>;

/// This is `teams` with such a promise.
template <unsigned MostThreads>
BoundedTeams<MostThreads> bounded_teams(const ExecutionSpace& space, std::int64_t count, int threads) {
  return {space, static_cast<int>(count), on_host ? 1 : threads};
}

}  // namespace miniapp::backend
