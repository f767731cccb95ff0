#include "workloads/electronic/input.hpp"

#include "math/lattice.hpp"
#include "math/structure.hpp"
#include "workloads/electronic/work_limits.hpp"

namespace miniapp::workloads {

namespace {

constexpr int most_points_per_axis = 1 << 20;

Vector3 row_of(const std::vector<double>& table, std::size_t row) {
  return {table[3 * row], table[3 * row + 1], table[3 * row + 2]};
}

dft::System read_system(const io::Group& group) {
  std::vector<std::vector<double>> potentials;
  dft::System system = read_atoms(group, [&](const io::Group& one) {
    Species species = read_orbitals(one);
    const auto& potential = potentials.emplace_back(one.array("neutral_atom_potential", {io::any}).values);
    constexpr std::size_t fewest_values = 4, most_reach_over_orbitals = 4;
    one.require(potential.size() >= fewest_values &&
                    potential.size() <= most_reach_over_orbitals * species.functions[0].values.size(),
                "neutral_atom_potential",
                "needs at least 4 values, and may reach at most 4 times as far as the orbitals");
    return species;
  });
  system.neutral_atom_potentials = std::move(potentials);
  return system;
}

}  // namespace

Species read_orbitals(const io::Group& group) {
  Species species{group.numbers("spacing", 1).front(), {}};
  const auto angular_momenta = group.integers("angular_momenta", {io::any});
  const io::Array tables = group.array("orbitals", {std::ssize(angular_momenta), io::any});
  for (auto row = tables.values.begin(); const int l : angular_momenta) {
    species.functions.push_back({l, {row, row + tables.shape[1]}});
    row += tables.shape[1];
  }
  try {
    validate(species);
  } catch (const InputError& error) {
    group.require(false, "orbitals", error.what());
  }
  return species;
}

dft::System read_atoms(const io::Group& group, const std::function<Species(const io::Group&)>& read_species) {
  dft::System system;
  Structure& structure = system.structure;
  const auto grid = group.whole_numbers("grid", 3, 1, most_points_per_axis);
  const auto cell = group.array("cell", {3, 3}).values;
  for (int a = 0; a < 3; ++a) {
    system.grid[a] = static_cast<int>(grid[a]);
    structure.cell[a] = row_of(cell, a);
  }

  std::map<std::int64_t, int> species_of_element;
  const io::Group all_species = group.group("species");
  all_species.allow_attributes({"source"});
  for (const std::string& name : all_species.members()) {
    const io::Group one = all_species.group(name);
    one.allow_attributes({"atomic_number", "spacing", "valence", "source"});
    const bool is_new =
        species_of_element
            .emplace(one.whole_number("atomic_number", 1, highest_atomic_number), structure.species.size())
            .second;
    one.require(is_new, "atomic_number", "another species has the same one");
    structure.species.push_back(read_species(one));
  }

  const auto elements = group.integers("atomic_numbers", {io::any});
  group.require(!elements.empty(), "atomic_numbers", "there are no atoms");
  const auto positions = group.array("positions", {std::ssize(elements), 3}).values;
  for (std::size_t i = 0; i < elements.size(); ++i) {
    group.require(species_of_element.contains(elements[i]), "atomic_numbers", "atom ", i, " has number ",
                  elements[i], ", which no species has");
    structure.atoms.push_back({species_of_element.at(elements[i]), row_of(positions, i)});
  }
  validate(structure);
  return system;
}

ElectronicInput::ElectronicInput(const io::Group& group, GridShape replicas)
    : m_system(read_system(group)), m_replicas(replicas), m_potential(read_field(group, "potential")) {
  for (int a = 0; a < 3; ++a) {
    require(std::int64_t{m_system.grid[a]} * replicas[a] <= most_points_per_axis,
            "replication makes a grid of more than 2^20 points a side");
  }
  for (int n = 0; const Atom& atom : m_system.structure.atoms) {
    for (const double x : atom.position) {
      group.require(std::abs(x) <= farthest_atom, "positions", "atom ", n, " lies ", std::abs(x),
                    " bohr away, and the limit is ", farthest_atom);
    }
    ++n;
  }
  if (m_potential.empty()) limit_potential_work(m_system);
}

GridShape ElectronicInput::grid() const {
  return {m_system.grid[0] * m_replicas[0], m_system.grid[1] * m_replicas[1],
          m_system.grid[2] * m_replicas[2]};
}

std::int64_t ElectronicInput::atoms() const {
  return std::ssize(m_system.structure.atoms) * point_count(m_replicas);
}

GridPoints ElectronicInput::window_for(const GridBox& box) const {
  GridPoints window{m_system.grid};
  for (int a = 0; a < 3; ++a) {
    window.box.first[a] = box.first[a] % window.grid[a];
    window.box.extents[a] = std::min(box.extents[a], window.grid[a]);
  }
  return window;
}

std::vector<double> ElectronicInput::potential(const GridPoints& points) const {
  return m_potential.empty() ? dft::superposed_potential(m_system, points.box)
                             : values_at(points, m_potential);
}

std::vector<double> ElectronicInput::read_field(const io::Group& group, const std::string& name) const {
  return group.has(name) ? group.array(name, {m_system.grid.begin(), m_system.grid.end()}).values
                         : std::vector<double>();
}

std::vector<double> values_at(const GridPoints& points, const std::vector<double>& field) {
  std::vector<double> values(points.size());
  for (std::int64_t n = 0; n < points.size(); ++n) values[n] = field[points.in_grid(n)];
  return values;
}

std::vector<double> shaped_like(std::vector<double> potential, double factor, int power) {
  for (double& v : potential) v = factor * std::pow(v / std::sqrt(1 + v * v), power);
  return potential;
}

double inner_product(std::span<const double> a, std::span<const double> b) {
  long double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return static_cast<double>(sum);
}

}  // namespace miniapp::workloads
