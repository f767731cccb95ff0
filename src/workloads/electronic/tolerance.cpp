#include "workloads/electronic/tolerance.hpp"

#include <algorithm>
#include <limits>

#include "math/lattice.hpp"

namespace miniapp::workloads {

SumTolerance sum_tolerance(const ElectronicInput& input, bool single_precision) {
  constexpr SumTolerance in_double{1e-11, 1e-13}, in_single{1e-4, 1e-6};
  // A term changes by this many times its size per bohr, as a plane wave of 100 Ry does.
  constexpr double steepest = 10;
  // Bringing an atom into the cell moves it by this fraction of its distance.
  constexpr double position_rounding = 4 * std::numeric_limits<double>::epsilon();

  const Structure& structure = input.system().structure;
  double farthest = 0;
  for (const Atom& atom : structure.atoms) farthest = std::max(farthest, largest_magnitude(atom.position));
  Vector3 last_replica{};
  for (int a = 0; a < 3; ++a) {
    for (int c = 0; c < 3; ++c) last_replica[c] += (input.replicas()[a] - 1) * std::abs(structure.cell[a][c]);
  }
  const double misplacement =
      position_rounding * std::min(farthest + largest_magnitude(last_replica), farthest_atom);

  SumTolerance tolerance = single_precision ? in_single : in_double;
  tolerance.of_terms += steepest * misplacement;
  return tolerance;
}

}  // namespace miniapp::workloads
