#include "math/structure.hpp"

#include <algorithm>

#include "math/lattice.hpp"

namespace miniapp {

int Species::orbitals() const {
  int count = 0;
  for (const auto& function : functions) count += 2 * function.l + 1;
  return count;
}

double Species::cutoff() const { return spacing * static_cast<double>(functions.front().values.size() - 1); }

void validate(const Species& species) {
  require(species.spacing > 0 && std::isfinite(species.spacing), "the radial spacing must be positive");
  require(!species.functions.empty(), "a species needs at least one radial function");
  constexpr std::size_t least_spline_values = 4;
  int previous_l = 0;
  for (const auto& [l, values] : species.functions) {
    require(l >= 0 && l <= highest_l, "angular momentum l = ", l, " is not supported: l must be 0 to ",
            highest_l);
    require(l >= previous_l, "radial functions must be in order of l, but l = ", l,
            " follows l = ", previous_l);
    require(values.size() >= least_spline_values && values.size() == species.functions.front().values.size(),
            "the radial functions of a species need the same number of values, and at least 4");
    require(std::ranges::all_of(values, [](double x) { return std::isfinite(x); }),
            "a radial function holds a value that is not finite");
    previous_l = l;
  }
}

void validate(const Structure& structure) {
  constexpr double farthest = 1e6;  // Beyond this many cells, wrapping an atom loses its position.
  constexpr double widest = 20;     // An orbital that reaches more cells than this has over 60,000 images.
  validate(structure.cell);
  const Cell inverse = dual(structure.cell);
  for (const auto& species : structure.species) {
    validate(species);
    for (const Vector3& row : inverse) {
      require(species.cutoff() * norm(row) <= widest, "the cell is ", 1 / norm(row),
              " bohr thick, too thin for orbitals that reach ", species.cutoff(), " bohr");
    }
  }
  for (std::size_t i = 0; i < structure.atoms.size(); ++i) {
    const Atom& atom = structure.atoms[i];
    require(atom.species >= 0 && atom.species < std::ssize(structure.species), "atom ", i,
            " has unknown species ", atom.species);
    require(norm(project(inverse, atom.position)) < farthest, "atom ", i, " is not within ", farthest,
            " cells of the origin");
  }
}

std::vector<std::int64_t> first_orbitals(const Structure& structure) {
  std::vector<std::int64_t> first{0};
  for (const Atom& atom : structure.atoms)
    first.push_back(first.back() + structure.species[atom.species].orbitals());
  return first;
}

}  // namespace miniapp
