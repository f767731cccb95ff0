#include "workloads/electronic/work_limits.hpp"

#include <algorithm>
#include <map>

#include "math/lattice.hpp"

namespace miniapp::workloads {

namespace {

/// Water has 140 orbitals at a point, and diamond with a long triple-zeta basis 2400.
constexpr int most_functions_at_a_point = 6000;
/// An atom may cover this many grid points, or this many cells, whichever is more.
constexpr std::int64_t most_points_covered = 1 << 25;
constexpr int most_cells_covered = 8;

/// Each atom of a species has this many functions, which vanish outside this radius.
struct Sphere {
  double radius;
  int functions;
};

/// The result is the most functions that are centred in any one cube with this side.
double fullest_cube(const Structure& structure, const std::vector<Sphere>& spheres, double side) {
  const Cell inverse = dual(structure.cell);
  const auto floors = [](const Vector3& a) {
    return Vector3{std::floor(a[0]), std::floor(a[1]), std::floor(a[2])};
  };
  std::map<Vector3, double> cubes;
  double fullest = 0;
  for (const auto& [species, position] : structure.atoms) {
    const Vector3 in_cell = position - combine(floors(project(inverse, position)), structure.cell);
    fullest = std::max(fullest, cubes[floors(1 / side * in_cell)] += spheres[species].functions);
  }
  return fullest;
}

void limit_work(const Structure& structure, GridShape grid, const std::vector<Sphere>& spheres,
                const char* functions) {
  const double cell_volume = volume(structure.cell);
  const auto cells_covered = [&](double radius) { return 4 * pi * std::pow(radius, 3) / 3 / cell_volume; };
  double mean = 0, longest = 0;
  for (const Atom& atom : structure.atoms) {
    mean += spheres[atom.species].functions * cells_covered(spheres[atom.species].radius);
    longest = std::max(longest, spheres[atom.species].radius);
  }
  require(mean <= most_functions_at_a_point, "too much work: the cell of ", cell_volume,
          " bohr^3 is so small that about ", std::round(mean), " ", functions,
          " overlap at each point, counting periodic images, and the limit is ", most_functions_at_a_point);

  const double fullest = fullest_cube(structure, spheres, longest);
  require(fullest <= most_functions_at_a_point, "too much work: the atoms are so crowded that ", fullest, " ",
          functions, " are centred in one cube of ", longest, " bohr, and the limit is ",
          most_functions_at_a_point);

  const double cells = cells_covered(longest), points = cells * static_cast<double>(point_count(grid));
  require(cells <= most_cells_covered || points <= most_points_covered, "too much work: ", functions,
          " that reach ", longest, " bohr cover ", std::round(cells), " cells and ", points,
          " points of this fine a grid, and the limit is ", most_cells_covered, " cells or ",
          most_points_covered, " points");
}

}  // namespace

void limit_orbital_work(const Structure& structure, GridShape grid) {
  std::vector<Sphere> spheres;
  for (const Species& species : structure.species) spheres.push_back({species.cutoff(), species.orbitals()});
  limit_work(structure, grid, spheres, "orbitals");
}

void limit_potential_work(const dft::System& system) {
  std::vector<Sphere> spheres;
  for (std::size_t s = 0; s < system.structure.species.size(); ++s) {
    const auto pieces = static_cast<double>(system.neutral_atom_potentials[s].size() - 1);
    spheres.push_back({pieces * system.structure.species[s].spacing, 1});
  }
  limit_work(system.structure, system.grid, spheres, "neutral-atom potentials");
}

}  // namespace miniapp::workloads
