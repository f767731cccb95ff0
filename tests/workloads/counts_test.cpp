// The counts of work are held to counts by brute force.

#include "workloads/electronic/counts.hpp"

#include <gtest/gtest.h>

#include <set>

#include "dft/system.hpp"
#include "dice.hpp"
#include "math/lattice.hpp"

namespace miniapp::test {
namespace {

bool reaches(const Structure& structure, const Atom& atom, const Vector3& point) {
  constexpr int most = 3, width = 2 * most + 1;  // images along an axis
  for (int n = 0; n < width * width * width; ++n) {
    const GridShape image = point_at({width, width, width}, n);
    const Vector3 shift =
        combine(GridShape{image[0] - most, image[1] - most, image[2] - most}, structure.cell);
    if (norm(atom.position + shift - point) < structure.species[atom.species].cutoff()) return true;
  }
  return false;
}

TEST(Counts, OrbitalProductsAreThoseOfTheWholeReplicatedGrid) {
  Dice dice(1);
  // The first species meets its own images until the cell has three replicas along an axis.
  dft::System one{{{{{3, 0, 0}, {0.7, 3.4, 0}, {-0.5, 0.4, 4}}},
                   {{0.5, {{0, Numbers(8, 1.0)}, {1, Numbers(8, 1.0)}}}, {0.3, {{2, Numbers(5, 1.0)}}}},
                   {{0, dice.vector(3)}, {1, dice.vector(3)}, {1, dice.vector(3)}}},
                  {5, 4, 6},
                  {}};
  for (const GridShape replicas : {GridShape{1, 1, 1}, {2, 1, 3}, {5, 2, 1}}) {
    const auto [structure, grid, potentials] = dft::replicated(one, replicas);
    double products = 0;
    for (std::int64_t index = 0; index < point_count(grid); ++index) {
      const Vector3 point = combine(point_at(grid, index), grid_steps(structure.cell, grid));
      int orbitals = 0;
      for (const Atom& atom : structure.atoms)
        orbitals += reaches(structure, atom, point) ? structure.species[atom.species].orbitals() : 0;
      products += orbitals * (orbitals + 1.0) / 2;
    }
    EXPECT_EQ(workloads::orbital_products(one.structure, one.grid, replicas), products);
  }
}

TEST(Counts, ATransformCountsOnlyTheLinesThatHoldSomething) {
  const Cell cell{{{7, 0, 0}, {0, 8, 0}, {0, 0, 9}}};
  const GridShape grid{16, 32, 32};
  const PlaneWaves waves(cell, grid, 5);
  std::set<std::pair<int, int>> sticks;
  std::set<int> rows;
  for (const auto& g : waves.miller()) {
    sticks.emplace(g[1], g[2]);
    rows.insert(g[1]);
  }
  // A line of 16 takes 5 x 16 x 4 flops, and one of 32 takes 5 x 32 x 5.
  const auto flops = static_cast<double>(320 * sticks.size() + 800 * (16 * (rows.size() + 32)));
  EXPECT_DOUBLE_EQ(workloads::pruned_transform_flops(waves), flops);
  EXPECT_DOUBLE_EQ(workloads::pruned_transform_flops(PlaneWaves::gamma(cell, grid, 5)), flops / 2);
}

}  // namespace
}  // namespace miniapp::test
