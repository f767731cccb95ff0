#include "workloads/scf/finite_differences.hpp"

#include <numeric>

namespace miniapp::workloads {

namespace {

/// A strain takes x_a to x_a + e_ab x_b, for ab = xx, xy, xz, yy, yz and zz.
using Strain = decltype(dft::Derivatives::by_strain);

Structure displaced(Structure structure, const std::vector<Vector3>& direction, double step) {
  for (std::size_t i = 0; Atom & atom : structure.atoms)
    atom.position = atom.position + step * direction[i++];
  return structure;
}

Structure strained(Structure structure, const Strain& e, double step) {
  const Cell rows{{{e[0], e[1], e[2]}, {0, e[3], e[4]}, {0, 0, e[5]}}};
  for (Vector3& edge : structure.cell) edge = edge + step * project(rows, edge);
  for (Atom& atom : structure.atoms) atom.position = atom.position + step * project(rows, atom.position);
  return structure;
}

}  // namespace

std::vector<io::Check> check_derivatives(dft::Scf& scf, const dft::Derivatives& derivatives,
                                         double electrons) {
  constexpr double displacement_step = 2e-4, strain_step = 2e-5;
  // Each tolerance is in Hartree: the first per bohr and per root of the atom count, the second per electron.
  constexpr double force_tolerance = 2e-6, stress_tolerance = 2e-7;
  const Random random{1};

  std::vector<Vector3> direction(derivatives.by_position.size());
  double along_direction = 0;
  for (std::size_t i = 0; i < direction.size(); ++i) {
    direction[i] = {random.uniform(3 * i), random.uniform(3 * i + 1), random.uniform(3 * i + 2)};
    along_direction += dot(direction[i], derivatives.by_position[i]);
  }
  Strain strain;  // Every component is from 1/2 to 1, so that none is overlooked.
  for (std::size_t n = 0; n < strain.size(); ++n) strain[n] = (3 + random.uniform(n)) / 4;
  const double along_strain =
      std::inner_product(strain.begin(), strain.end(), derivatives.by_strain.begin(), 0.0);

  const Structure& start = scf.structure();
  const std::vector<double> energies = scf.frozen_energies(
      {displaced(start, direction, displacement_step), displaced(start, direction, -displacement_step),
       strained(start, strain, strain_step), strained(start, strain, -strain_step)});
  const double force_error = (energies[0] - energies[1]) / (2 * displacement_step) - along_direction;
  const double stress_error = (energies[2] - energies[3]) / (2 * strain_step) - along_strain;
  return {{"forces against finite differences", std::abs(force_error) / std::sqrt(direction.size()),
           force_tolerance},
          {"stress against finite differences", std::abs(stress_error) / electrons, stress_tolerance}};
}

}  // namespace miniapp::workloads
