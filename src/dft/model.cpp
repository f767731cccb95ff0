#include "dft/model.hpp"

#include <algorithm>
#include <numeric>

#include "dft/system.hpp"
#include "math/lattice.hpp"
#include "math/neighbours.hpp"
#include "math/structure.hpp"

namespace miniapp::dft {

double Pseudopotential::projector_reach() const {
  double reach = 0;
  for (const Projector& projector : projectors) {
    for (std::size_t i = 0; i < radii.size(); ++i) {
      if (projector.values[i] != 0) reach = std::max(reach, radii[std::min(i + 1, radii.size() - 1)]);
    }
  }
  return reach;
}

double Model::electrons() const {
  double count = 0;
  for (const Atom& atom : structure.atoms) count += pseudopotentials[atom.species].valence;
  return count;
}

bool Model::has_core_correction() const {
  return std::ranges::any_of(pseudopotentials, [](const auto& one) { return !one.core_density.empty(); });
}

std::vector<double> Model::projector_strengths() const {
  std::vector<double> strengths;
  for (const Atom& atom : structure.atoms) {
    for (const Projector& projector : pseudopotentials[atom.species].projectors)
      strengths.insert(strengths.end(), 2 * projector.l + 1, projector.strength);
  }
  return strengths;
}

void validate(const Model& model) {
  constexpr double closest = 0.5;  // bohr
  constexpr int most_cells_in_projector_reach = 20;
  validate(model.structure);
  // The Ewald sum reaches 32 / sqrt(2 cutoff) bohr. The next limits bound the images that it and the
  // projectors meet.
  require(model.cutoff >= 1, "the cutoff is ", model.cutoff, " Ha, below the limit of 1");
  double thinnest = 1;
  for (const Pseudopotential& one : model.pseudopotentials)
    thinnest = std::max(thinnest, one.projector_reach() / most_cells_in_projector_reach);
  for (const Vector3& row : dual(model.structure.cell))
    require(1 / norm(row) >= thinnest, "the cell is ", 1 / norm(row), " bohr thick, but needs ", thinnest);
  const double electrons = model.electrons();
  require(model.smearing > 0 || std::fmod(electrons, 2) == 0, "an odd or fractional electron count, ",
          electrons, ", cannot fill bands two by two without a smearing");
  require(2.0 * model.bands >= electrons, model.bands, " bands cannot hold ", electrons, " electrons");
  require(model.smearing == 0 || 2.0 * model.bands > electrons, model.bands,
          " bands are all full, so a smearing needs more");
  for (const auto& [from, to, d] : find_neighbours(model.structure, [](int, int) { return closest; })) {
    require(from == to && norm(d) == 0, "atoms ", from, " and ", to, " are on top of each other, ", norm(d),
            " bohr apart");
  }
}

Model replicated(const Model& model, GridShape replicas) {
  const System system = replicated(System{model.structure, model.grid, {}}, replicas);
  Model whole = model;
  whole.structure = system.structure;
  whole.grid = system.grid;
  whole.bands *= static_cast<int>(point_count(replicas));
  return whole;
}

std::vector<Vector3> positions_of(const Structure& structure) {
  std::vector<Vector3> positions(structure.atoms.size());
  std::ranges::transform(structure.atoms, positions.begin(), &Atom::position);
  return positions;
}

Species trial_orbitals(const Pseudopotential& pseudopotential) {
  constexpr int points = 200;
  constexpr int reach_in_rms_radii = 4;
  constexpr int s_and_p_electrons = 8;
  const auto& [valence, radii, weights, local, density, projectors, core] = pseudopotential;
  double mean_square = 0;
  for (std::size_t i = 0; i < radii.size(); ++i) mean_square += weights[i] * density[i] * radii[i] * radii[i];
  mean_square /= std::inner_product(weights.begin(), weights.end(), density.begin(), 0.0);

  Species species{reach_in_rms_radii * std::sqrt(mean_square) / points, {}};
  for (int l = 0; l <= (valence > 1 ? 1 : 0) + (valence > s_and_p_electrons ? 1 : 0); ++l) {
    Table values(points);
    for (int i = 0; i < points; ++i) {
      const double r = i * species.spacing;
      // The Gaussian r^l exp(-a r^2) has <r^2> = (l + 3/2) / 2a, which is set to the atom's.
      values[i] = std::pow(r, l) * std::exp(-r * r * (l + 1.5) / (2 * mean_square));
    }
    species.functions.push_back({l, values});
  }
  return species;
}

namespace {

/// The integrands have already been multiplied by r^2 and by the weights of the integral.
Species transformed(const Table& radii, const std::vector<RadialFunction>& integrands, double spacing,
                    double largest) {
  Species species{spacing, {}};
  for (int l = 0; l <= highest_l; ++l) {
    std::vector<Table> tables;
    for (const RadialFunction& integrand : integrands) {
      if (integrand.l == l) tables.push_back(integrand.values);
    }
    for (Table& sums : bessel_sums(l, radii, tables, spacing, table_points(spacing, largest)))
      species.functions.push_back({l, std::move(sums)});
  }
  return species;
}

}  // namespace

Species in_momentum_space(const Species& orbitals, double spacing, double largest) {
  Table radii(orbitals.functions.front().values.size());
  auto integrands = orbitals.functions;
  for (std::size_t i = 0; i < radii.size(); ++i) {
    radii[i] = static_cast<double>(i) * orbitals.spacing;
    for (auto& integrand : integrands) integrand.values[i] *= radii[i] * radii[i] * orbitals.spacing;
  }
  return transformed(radii, integrands, spacing, largest);
}

Species projectors_in_momentum_space(const Pseudopotential& pseudopotential, double spacing, double largest) {
  Table radii = pseudopotential.radii;
  radii.erase(std::ranges::upper_bound(radii, pseudopotential.projector_reach()), radii.end());
  std::vector<RadialFunction> integrands;
  for (const Projector& projector : pseudopotential.projectors) {
    Table& values = integrands.emplace_back(RadialFunction{projector.l, projector.values}).values;
    for (std::size_t i = 0; i < radii.size(); ++i) values[i] *= radii[i] * pseudopotential.weights[i];
  }
  return transformed(radii, integrands, spacing, largest);
}

}  // namespace miniapp::dft
