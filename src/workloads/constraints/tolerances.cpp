#include "workloads/constraints/tolerances.hpp"

#include <algorithm>
#include <limits>

#include "harness/verify.hpp"

namespace miniapp::workloads {

namespace {

constexpr double double_rounding = 1e-12, single_rounding = 8 * double{std::numeric_limits<float>::epsilon()};
/// The caps are fractions of the shortest bond, and of the virial's largest element.
constexpr double double_cap = 1e-6, single_cap = 1e-2;
/// The virial may be zero, so its cap is never below the rounding in a box that is this many bonds wide.
constexpr double ordinary_width = 100;

double largest_coordinate(const BondedSystem& system, GridShape replicas) {
  constexpr int box_corners = 8;
  double largest = 0;
  for (int corner = 0; corner < box_corners; ++corner) {
    GridShape replica = point_at({2, 2, 2}, corner);
    for (int a = 0; a < 3; ++a) replica[a] *= replicas[a] - 1;
    const Vector3 shift = combine(replica, system.box);
    for (std::size_t n = 0; const double x : system.x_unconstrained)
      largest = std::max(largest, std::abs(x + shift[n++ % 3]));
  }
  return largest;
}

}  // namespace

LincsTolerances lincs_tolerances(const BondedSystem& system, GridShape replicas, bool single_precision,
                                 double farthest_given, double largest_virial) {
  const double rounding = single_precision ? single_rounding : double_rounding;
  const double cap = single_precision ? single_cap : double_cap;
  const auto& [masses, constraints] = system.topology;
  double extent = largest_coordinate(system, replicas), shortest = std::numeric_limits<double>::infinity();
  double leverage = 0;  // It is the sum of length times reduced mass.
  for (const auto& [pair, length] : constraints) {
    shortest = std::min(shortest, length);
    extent = std::max(extent, length);
    leverage += length / (1 / masses[pair[0]] + 1 / masses[pair[1]]);
  }
  const double uncapped = std::max(rounding * extent, double_rounding * farthest_given);
  const double x = std::min(uncapped, cap * shortest);

  // Moving the atoms by a unit of length, each in its own direction, changes the virial by this much.
  const double stiffness = leverage / (4 * system.dt * system.dt *
                                       std::sqrt(std::max(static_cast<double>(constraints.size()), 1.0)));
  const double virial_cap =
      std::max(cap * largest_virial, stiffness * rounding * std::min(extent, ordinary_width * shortest));
  const double speed = largest_magnitude(system.v_unconstrained);
  LincsTolerances tolerances{.x = x,
                             .v = x / system.dt + rounding * speed,
                             .projection = speed * (x / shortest + rounding),
                             .virial = std::min(stiffness * x, virial_cap),
                             .note = {}};
  if (x < uncapped) {
    tolerances.note = text("the coordinates reach ", std::max(extent, farthest_given), ", too far for ",
                           single_precision ? "single" : "double", " precision to be sure of bonds of ",
                           shortest, ", so the tolerances are at their caps");
  }
  return tolerances;
}

}  // namespace miniapp::workloads
