#pragma once

// These small inputs run every kernel of the five kinds between them, and have no stored answers.

#include "dice.hpp"
#include "input_file.hpp"

namespace miniapp::test {

/// Three atoms, with s, p and d orbitals that fall smoothly to zero, lie in a skewed cell.
inline Contents small_molecule(const std::string& kind) {
  constexpr int points = 60;
  constexpr double spacing = 0.05;
  Numbers orbitals, potential;
  for (int l = 0; l <= 2; ++l) {
    for (int i = 0; i < points; ++i) {
      const double x = i / (points - 1.0);
      orbitals.push_back(std::pow(2 * x, l) * std::pow(1 - x * x, 3));
      if (l == 0) potential.push_back(-2 * std::pow(1 - x * x, 2));
    }
  }
  return {{{"kind", kind}},
          {{"grid", {10, 12, 10}}, {"species/X/atomic_number", {6}}, {"species/X/spacing", {spacing}}},
          {{"cell", {{3, 3}, {6, 0.4, 0, -0.3, 7, 0.5, 0.6, 0, 6.2}}},
           {"atomic_numbers", {{3}, {6, 6, 6}}},
           {"positions", {{3, 3}, {0.2, 0.3, 0.1, 1.9, 1.2, 0.5, -1.1, 1.5, 1.3}}},
           {"species/X/angular_momenta", {{3}, {0, 1, 2}}},
           {"species/X/orbitals", {{3, points}, orbitals}},
           {"species/X/neutral_atom_potential", {{points}, potential}}}};
}

inline Contents small_grid_integration() {
  Contents contents = small_molecule("grid_integration");
  contents.attributes["meta_gga"] = {1};
  return contents;
}

/// D is diagonal and the potentials vanish on half of the grid, so Tr(D H) is blind to most of the outputs.
inline Contents sparse_grid_integration() {
  constexpr int orbitals = 27, points = 1200;
  Numbers d(std::size_t{orbitals} * orbitals), v(points);
  for (int i = 0; i < orbitals; ++i) d[i * orbitals + i] = 0.5;
  std::fill_n(v.begin(), points / 2, -1.0);
  Contents contents = small_molecule("grid_integration");
  contents.datasets["density_matrix"] = {{orbitals, orbitals}, d};
  contents.datasets["potential"] = contents.datasets["meta_gga_potential"] = {{10, 12, 10}, v};
  return contents;
}

inline Contents small_local_hamiltonian() {
  Contents contents = small_molecule("local_hamiltonian");
  contents.texts["forms"] = "all";
  contents.attributes.insert({{"cutoff", {2}}, {"bands", {4}}, {"k_point", {0.25, -0.1, 0.3}}});
  return contents;
}

/// A chain of six atoms is one coupled group, and a pair is solved apart from it.
inline Contents small_constraints() {
  constexpr int atoms = 8, chain = 6;
  constexpr double dt = 0.002, speed = 2;
  Dice dice(1);
  std::vector<Vector3> places;
  Numbers before, after, velocities, pairs, lengths;
  for (int atom = 0; atom < atoms; ++atom) {
    places.push_back(Vector3{0.1 * atom, 0.1 * (atom % 2), 0.1} + dice.vector(0.02));
    for (const double x : places.back()) {
      velocities.push_back(dice.between(-speed, speed));
      before.push_back(x);
      after.push_back(x + dt * velocities.back());
    }
    if (atom == 0 || atom == chain) continue;
    pairs.insert(pairs.end(), {atom - 1.0, atom + 0.0});
    lengths.push_back(norm(places[atom] - places[atom - 1]));
  }
  return {{{"kind", "constraints"}},
          {},
          {{"x_before", {{atoms, 3}, before}},
           {"x_unconstrained", {{atoms, 3}, after}},
           {"v_unconstrained", {{atoms, 3}, velocities}},
           {"masses", {{atoms}, Numbers(atoms, 12.0)}},
           {"constraint_pairs", {{std::ssize(lengths), 2}, pairs}},
           {"constraint_lengths", {{std::ssize(lengths)}, lengths}},
           {"box", {{3, 3}, {1, 0, 0, 0, 1, 0, 0, 0, 1}}},
           {"dt", {{}, {dt}}}}};
}

inline Contents small_lattice(double spins, double link_reals) {
  return {{{"kind", "covariant_derivative"}},
          {{"extents", {2, 2, 2, 2}}, {"spins", {spins}}, {"link_reals", {link_reals}}}};
}

/// With no type, the precision chooses one.
inline Contents small_reduction(const std::string& operation, const std::string& type = "") {
  Contents contents{{{"kind", "reduction"}, {"operation", operation}}, {{"length", {1000}}}};
  if (!type.empty()) contents.texts["type"] = type;
  return contents;
}

}  // namespace miniapp::test
