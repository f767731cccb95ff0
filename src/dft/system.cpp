#include "dft/system.hpp"

#include "core/arithmetic.hpp"
#include "core/host_loops.hpp"
#include "math/grid_blocks.hpp"
#include "math/lattice.hpp"
#include "math/spline.hpp"

namespace miniapp::dft {

System replicated(const System& system, GridShape replicas) {
  System whole = system;
  whole.structure.atoms.clear();
  for (int a = 0; a < 3; ++a) {
    whole.structure.cell[a] = replicas[a] * system.structure.cell[a];
    whole.grid[a] *= replicas[a];
  }
  for (std::int64_t replica = 0; replica < point_count(replicas); ++replica) {
    const Vector3 shift = combine(point_at(replicas, replica), system.structure.cell);
    for (const Atom& atom : system.structure.atoms)
      whole.structure.atoms.push_back({atom.species, atom.position + shift});
  }
  return whole;
}

std::vector<double> superposed_potential(const System& system, const GridBox& box) {
  const Structure& structure = system.structure;
  std::vector<std::vector<Cubic>> splines(structure.species.size());
  for (std::size_t s = 0; s < structure.species.size(); ++s) {
    splines[s] = radial_spline(system.neutral_atom_potentials[s], structure.species[s].spacing, 0);
  }
  auto potential = large_vector<double>(point_count(box.extents));
  const std::int64_t area = std::int64_t{box.extents[1]} * box.extents[2];
  const auto add_planes = [&](Range planes) {
    for (const Atom& atom : structure.atoms) {
      const auto& spline = splines[atom.species];
      const double spacing = structure.species[atom.species].spacing;
      const double reach = spacing * static_cast<double>(spline.size() - 1);
      for_each_point_near(structure.cell, {system.grid, box}, atom.position, reach,
                          [&](std::int64_t index, const Vector3& d) {
                            potential[index] += evaluate(spline, norm(d) / spacing);
                          },
                          {planes.begin * area, planes.end * area});
    }
  };
  for_ranges(box.extents[0], add_planes, 1);
  return potential;
}

}  // namespace miniapp::dft
