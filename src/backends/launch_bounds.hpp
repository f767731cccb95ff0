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

/// This is `teams` with such a promise.
template <unsigned MostThreads>
BoundedTeams<MostThreads> bounded_teams(const ExecutionSpace& space, std::int64_t count, int threads) {
  return {space, static_cast<int>(count), on_host ? 1 : threads};
}

/// A compiler works out early, and keeps in registers, whatever it will need again. That includes all that
/// follows from a thread's rank, since Kokkos loops over the league. What follows from this copy is worked
/// out afresh.
template <class Word>
KOKKOS_FORCEINLINE_FUNCTION Word afresh(Word number) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(number));
#endif
  return number;
}

/// A pointer to device memory is likewise taken as it is, instead of being summed anew for each element.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T* afresh(T* pointer) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+l"(pointer));
  __builtin_assume(__isGlobal(pointer));
#endif
  return pointer;
}

}  // namespace miniapp::backend
