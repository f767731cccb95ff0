#include "workloads/scf/input.hpp"

#include <algorithm>
#include <numeric>

#include "backends/eigensolver_limit.hpp"
#include "backends/process_grid.hpp"
#include "math/lattice.hpp"
#include "math/sphere_reach.hpp"
#include "math/structure.hpp"
#include "miniapp/plane_waves.hpp"
#include "workloads/electronic/input.hpp"
#include "workloads/electronic/memory.hpp"
#include "workloads/electronic/work_limits.hpp"

namespace miniapp::workloads {

namespace {

dft::Pseudopotential read_pseudopotential(const io::Group& species) {
  const io::Group group = species.group("pseudopotential");
  group.allow_attributes({});
  const std::vector<std::string> known{"angular_momenta", "core_density", "density",   "local",
                                       "projectors",      "radii",        "strengths", "weights"};
  for (const std::string& name : group.members()) {
    group.require(std::ranges::count(known, name) > 0, name,
                  "is no part of a norm-conserving pseudopotential");
  }

  dft::Pseudopotential one;
  one.valence = species.numbers("valence", 1).front();
  species.require(one.valence > 0 && one.valence <= highest_atomic_number, "valence", "is ", one.valence,
                  ", not from 0 to 118");
  const Table& radii = one.radii = group.array("radii", {io::any}).values;
  const std::int64_t points = std::ssize(radii);
  constexpr std::int64_t fewest_radii = 4, most_radii = 100000;
  constexpr double largest_radius = 100;
  group.require(points >= fewest_radii && points <= most_radii && radii.front() >= 0 &&
                    radii.back() <= largest_radius && std::ranges::is_sorted(radii),
                "radii", "must be 4 to 100,000 rising radii, from 0 to 100 bohr");
  one.weights = group.array("weights", {points}).values;
  one.local = group.array("local", {points}).values;
  one.density = group.array("density", {points}).values;
  if (group.has("core_density")) one.core_density = group.array("core_density", {points}).values;
  const double electrons =
      std::inner_product(one.weights.begin(), one.weights.end(), one.density.begin(), 0.0);
  constexpr double largest_charge_ratio = 10;
  group.require(
      electrons > one.valence / largest_charge_ratio && electrons < largest_charge_ratio * one.valence,
      "density", "integrates to ", electrons, " electrons, for a valence of ", one.valence);

  const auto angular_momenta = group.integers("angular_momenta", {io::any});
  constexpr std::size_t most_projectors = 32;
  group.require(
      angular_momenta.size() <= most_projectors && std::ranges::is_sorted(angular_momenta) &&
          std::ranges::all_of(angular_momenta, [](int l) { return l >= 0 && l <= dft::highest_projector_l; }),
      "angular_momenta", "must be at most 32, in order, and from 0 to ", dft::highest_projector_l);
  const auto strengths = group.array("strengths", {std::ssize(angular_momenta)}).values;
  const auto rows = group.array("projectors", {std::ssize(angular_momenta), points}).values;
  for (std::int64_t p = 0; p < std::ssize(strengths); ++p)
    one.projectors.push_back(
        {angular_momenta[p], strengths[p], {rows.begin() + p * points, rows.begin() + (p + 1) * points}});
  return one;
}

void require_solvable(const ScfEstimates& sizes) {
  const DenseGrid grid = sizes.dense_grid();
  require(sizes.order() <= static_cast<double>(grid.order_limit()), "needs an eigenproblem of order ",
          sizes.order(), ", above the library's limit of ", grid.order_limit(),
          grid.size() > 1 ? text(" on ", grid.size(), " ranks") : "",
          backend::has_scalapack() ? "; more ranks would raise it" : "");
}

/// A smearing needs some bands above the filled ones, as far as there are orbitals.
std::int64_t default_bands(const dft::Model& model) {
  constexpr std::int64_t fewest_spare = 4, filled_per_spare = 5;
  const auto filled = static_cast<std::int64_t>(std::ceil(model.electrons() / 2));
  if (model.smearing == 0) return filled;
  const std::int64_t wanted = filled + std::max(fewest_spare, divide_up(filled, filled_per_spare));
  return model.basis == dft::BasisKind::orbitals ? std::min(wanted, first_orbitals(model.structure).back())
                                                 : wanted;
}

dft::Model read_model(const io::Group& group, const Settings& settings, dft::BasisKind basis,
                      GridShape replicas) {
  dft::Model model;
  model.basis = basis;
  const dft::System system = read_atoms(group, [&](const io::Group& species) {
    const auto& pseudopotential = model.pseudopotentials.emplace_back(read_pseudopotential(species));
    return basis == dft::BasisKind::orbitals ? read_orbitals(species) : dft::trial_orbitals(pseudopotential);
  });
  model.structure = system.structure;
  model.grid = system.grid;
  constexpr std::int64_t grid_point_limit = std::int64_t{1} << 31U;
  require(point_count(model.grid) < grid_point_limit, "the grid has 2^31 points or more");
  model.cutoff = group.numbers("cutoff", 1).front();
  model.functional =
      group.choice("xc", {"lda", "pbe"}, "pbe") == "lda" ? dft::Functional::lda : dft::Functional::pbe;
  if (group.has_attribute("smearing")) model.smearing = group.numbers("smearing", 1).front();
  constexpr double narrowest = 1e-5, widest = 1;
  group.require(model.smearing == 0 || (model.smearing >= narrowest && model.smearing <= widest), "smearing",
                "is ", model.smearing, " Ha, but must be 0, or from ", narrowest, " to ", widest);
  model.bands = static_cast<int>(
      group.whole_number("bands", 1, backend::largest_countable_order, default_bands(model)));
  // These two are quick at any size, so they come first. Plane waves put no orbital on the grid.
  require_solvable({settings, model, replicas});
  limit_orbital_work(model.structure, basis == dft::BasisKind::orbitals ? model.grid : GridShape{1, 1, 1});
  validate(model);

  const Cell& cell = model.structure.cell;
  sphere_reach(cell, model.grid, model.cutoff, {});
  // Listing a large sphere takes long, and a small one already holds the most bands that can be solved for.
  constexpr double most_listed_waves = 1e6;
  const double cutoff =
      model.cutoff * std::min(1.0, std::pow(most_listed_waves / waves_within(cell, model.cutoff), 2.0 / 3));
  const std::int64_t functions = basis == dft::BasisKind::orbitals
                                     ? first_orbitals(model.structure).back()
                                     : PlaneWaves(cell, model.grid, cutoff).size();
  group.require(model.bands <= functions, "bands", model.bands, " bands cannot be made from ", functions,
                " basis functions");
  return model;
}

Convergence read_convergence(const io::Group& group) {
  constexpr int most_iterations = 10000;
  constexpr double loosest_tolerance = 1e-3;
  Convergence convergence;
  convergence.fixed = group.has_attribute("iterations");
  for (const char* other : {"tolerance", "max_iterations"}) {
    group.require(!convergence.fixed || !group.has_attribute(other), other,
                  "cannot go with a fixed number of `iterations`");
  }
  convergence.iterations = static_cast<int>(group.whole_number(
      convergence.fixed ? "iterations" : "max_iterations", 1, most_iterations, convergence.iterations));
  if (group.has_attribute("tolerance")) convergence.tolerance = group.numbers("tolerance", 1).front();
  group.require(convergence.tolerance > 0 && convergence.tolerance <= loosest_tolerance, "tolerance",
                "must be positive, and at most 0.001");
  return convergence;
}

}  // namespace

KohnShamInput::KohnShamInput(const io::Group& group, const Settings& settings, dft::BasisKind basis,
                             std::vector<std::string_view> more)
    : m_settings(settings),
      m_replicas(read_replicas(group, settings)),
      m_stored_replicas(point_count(read_replicas(group, {}))) {
  more.insert(more.end(), {"kind", "grid", "cutoff", "xc", "bands", "smearing", "iterations",
                           "max_iterations", "tolerance", "replicate"});
  group.allow_attributes(more);
  m_model = read_model(group, settings, basis, m_replicas);
  m_convergence = read_convergence(group);
}

void KohnShamInput::check_device() const { require_solvable(estimates()); }

bool KohnShamInput::stored_answers_apply() const { return point_count(m_replicas) == m_stored_replicas; }

io::Problem KohnShamInput::problem() const {
  const std::int64_t replicas = point_count(m_replicas);
  io::Problem problem{{"atoms", {replicas * std::ssize(m_model.structure.atoms)}},
                      {"bands", {replicas * m_model.bands}}};
  for (int a = 0; a < 3; ++a) problem["grid"].push_back(std::int64_t{m_replicas[a]} * m_model.grid[a]);
  if (m_model.basis == dft::BasisKind::orbitals)
    problem["orbitals"] = {replicas * first_orbitals(m_model.structure).back()};
  return problem;
}

}  // namespace miniapp::workloads
