#include "io/report.hpp"

#include <algorithm>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "miniapp cannot be built with -ffast-math or -ffinite-math-only: its checks must be able to see a NaN"
#endif

namespace miniapp::io {

bool Check::passed() const { return error <= tolerance; }

bool KernelReport::verified() const { return !checks.empty() && std::ranges::all_of(checks, &Check::passed); }

bool WorkloadReport::verified() const {
  return !kernels.empty() && std::ranges::all_of(kernels, &KernelReport::verified);
}

bool Report::verified() const {
  return !workloads.empty() && std::ranges::all_of(workloads, &WorkloadReport::verified);
}

}  // namespace miniapp::io
