#include "io/report.hpp"

#include <algorithm>
#include <cmath>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "miniapp cannot be built with -ffast-math or -ffinite-math-only: its checks must be able to see a NaN"
#endif

namespace miniapp::io {

bool Check::passed() const { return error <= tolerance && std::isfinite(tolerance); }

Timing summarise(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  const auto quantile = [&](double share) {
    const double place = share * static_cast<double>(seconds.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(seconds[below], seconds[std::min(below + 1, seconds.size() - 1)],
                     place - std::floor(place));
  };
  constexpr double lower_quartile = 0.25, median = 0.5, upper_quartile = 0.75;
  return {quantile(median), seconds.front(), seconds.back(),
          (quantile(upper_quartile) - quantile(lower_quartile)) / quantile(median)};
}

void Breakdown::add(const std::string& name, double part_seconds) {
  auto part = std::ranges::find(parts, name, &Part::name);
  if (part == parts.end()) part = parts.insert(part, {name});
  part->seconds += part_seconds;
  ++part->calls;
}

double Breakdown::remainder() const {
  double rest = seconds;
  for (const Part& part : parts) rest -= part.seconds;
  return rest;
}

double KernelReport::sag() const { return 1 - windows.front().seconds / windows.back().seconds; }

bool KernelReport::verified() const { return !checks.empty() && std::ranges::all_of(checks, &Check::passed); }

bool WorkloadReport::verified() const {
  return !kernels.empty() && std::ranges::all_of(kernels, &KernelReport::verified);
}

const Rate* WorkloadReport::figure_of_merit() const {
  return figures_of_merit.empty() ? nullptr : &*std::ranges::max_element(figures_of_merit, {}, &Rate::value);
}

}  // namespace miniapp::io
