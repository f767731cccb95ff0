// However many ranks divide a problem, their shares make up the whole of it, once.

#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <set>

#include "dice.hpp"
#include "math/dense_grid.hpp"
#include "math/grid_blocks.hpp"
#include "math/grid_division.hpp"
#include "math/wave_shares.hpp"
#include "workloads/constraints/own_atoms.hpp"

namespace miniapp::test {
namespace {

constexpr std::array rank_counts{1, 2, 3, 7, 40};

TEST(Shares, OfPlaneWavesAreTheSphere) {
  using Miller = PlaneWaves::Miller;
  constexpr GridShape grid{40, 40, 40};
  constexpr int reach = 12;
  Dice dice(1);
  for (const double cutoff : {0.4, 3.0, 9.0}) {
    const Cell cell = dice.cell({9, 5, 11});
    for (const bool real : {false, true}) {
      const Vector3 k = real ? Vector3{} : dice.vector(2);
      std::vector<Miller> sphere;
      for (int n = 0; n < point_count({2 * reach, 2 * reach, 2 * reach}); ++n) {
        const auto [i, j, l] = point_at({2 * reach, 2 * reach, 2 * reach}, n);
        const Miller g{i - reach, j - reach, l - reach};
        const Vector3 q = 2 * pi * combine(Vector3{g[0] + k[0], g[1] + k[1], g[2] + k[2]}, dual(cell));
        if (dot(q, q) <= 2 * cutoff && !(real && Miller{g[2], g[1], g[0]} < Miller{})) sphere.push_back(g);
      }
      for (const int ranks : rank_counts) {
        std::vector<Miller> found(sphere.size());
        std::size_t count = 0;
        for (int rank = 0; rank < ranks; ++rank) {
          const PlaneWaves waves = real ? PlaneWaves::gamma(cell, grid, cutoff, {rank, ranks})
                                        : PlaneWaves(cell, grid, cutoff, k, {rank, ranks});
          ASSERT_EQ(whole_size(waves), sphere.size());
          for (int g = 0; const int number : numbers_in_whole(waves))
            found.at(number) = waves.miller().at(g++);
          count += waves.size();
        }
        EXPECT_EQ(found, sphere);
        EXPECT_EQ(count, sphere.size());
      }
    }
  }
}

TEST(Shares, OfACyclicMatrixAreDealtInBlocks) {
  for (const int block : {1, 4}) {
    constexpr int parts = 3;
    std::array<int, parts> counts{};
    for (int index = 0; index < 30; ++index) {
      for (int part = 0; part < parts; ++part)
        EXPECT_EQ((Cyclic{block, parts, part}.count(index)), counts[part]);
      const Cyclic own{block, parts, index / block % parts};
      EXPECT_EQ(own.index(counts[own.part]), index);
      EXPECT_EQ(own.find(index), counts[own.part]++);
      EXPECT_EQ((Cyclic{block, parts, -1}.find(index)), -1);
    }
  }
}

/// The atoms fill a fifth of a long cell.
Structure slab_in_vacuum(int atoms) {
  Dice dice(1);
  const auto species = [](double spacing) {
    return Species{spacing, {{0, Numbers(9, 1.0)}, {1, Numbers(9, 1.0)}}};
  };
  Structure slab{dice.cell({100, 30, 30}), {species(0.5), species(0.2)}, {}};
  for (int atom = 0; atom < atoms; ++atom)
    slab.atoms.push_back(
        {atom % 2,
         combine(Vector3{dice.between(0.9, 1.1), dice.between(0, 1), dice.between(0, 1)}, slab.cell)});
  return slab;
}

std::vector<std::set<int>> atoms_at_each_point(const Structure& structure, const GridPoints& points) {
  std::vector<std::set<int>> atoms(points.size());
  for (int n = 0; const auto& [species, position] : structure.atoms) {
    for_each_point_near(structure.cell, points, position, structure.species[species].cutoff(),
                        [&](std::int64_t index, const Vector3&) { atoms[index].insert(n); });
    ++n;
  }
  return atoms;
}

TEST(Shares, OfAGridCoverItAndHoldTheBlocksThatTheyTouch) {
  const Structure slab = slab_in_vacuum(150);
  const PairLayout whole(slab);
  for (const GridShape grid : {GridShape{50, 17, 15}, {3, 2, 2}}) {
    const auto atoms = atoms_at_each_point(slab, {grid});
    for (const int ranks : rank_counts) {
      const GridDivision division(slab, grid, ranks);
      std::vector<int> boxes_at(point_count(grid));
      std::map<std::pair<int, int>, int> owners;
      std::size_t owned = 0;
      for (int rank = 0; rank < ranks; ++rank) {
        const HeldPairs held(slab, division, rank);
        const GridPoints box{grid, division.boxes()[rank]};
        for (std::int64_t n = 0; n < box.size(); ++n) {
          ++boxes_at[box.in_grid(n)];
          ASSERT_EQ(division.owner(point_at(grid, box.in_grid(n))), rank);
          for (const int i : atoms[box.in_grid(n)]) {
            for (const int j : atoms[box.in_grid(n)])
              ASSERT_GE(held.layout.find(std::min(i, j), std::max(i, j)), 0);
          }
        }
        for (int i = 0; i < std::ssize(slab.atoms); ++i) {
          for (auto pair = held.layout.first_pair[i]; pair < held.layout.first_pair[i + 1]; ++pair)
            ASSERT_EQ(owners.try_emplace({i, held.layout.partner[pair]}, held.owners[pair]).first->second,
                      held.owners[pair]);
        }
        owned += std::ranges::count(held.owners, rank);
      }
      EXPECT_EQ(boxes_at, std::vector(boxes_at.size(), 1));
      EXPECT_EQ(owned, whole.partner.size());
      EXPECT_EQ(owners.size(), whole.partner.size());
    }
  }
}

TEST(Shares, OfAGridTakeEqualWorkFromASlabInVacuum) {
  const Structure slab = slab_in_vacuum(600);
  constexpr GridShape grid{400, 120, 120};
  std::vector<double> orbitals(point_count(grid));
  for (const auto& [species, position] : slab.atoms) {
    for_each_point_near(slab.cell, {grid}, position, slab.species[species].cutoff(),
                        [&](std::int64_t index, const Vector3&) { orbitals[index] += 4; });
  }
  const GridDivision division(slab, grid, 7);
  Numbers work(7);
  for (std::size_t n = 0; n < orbitals.size(); ++n)
    work[division.owner(point_at(grid, static_cast<std::int64_t>(n)))] += orbitals[n] * (100 + orbitals[n]);
  // Cuts between tiles leave this much.
  EXPECT_LT(std::ranges::max(work), 1.2 * std::reduce(work.begin(), work.end()) / 7);
  for (int rank = 0; rank < 7; ++rank)
    EXPECT_LT(2 * HeldPairs(slab, division, rank).layout.size(), PairLayout(slab).size());
}

/// A chain is bonded to its own image along x. A molecule straddles a corner of the box, and one atom is
/// free.
workloads::BondedSystem awkward_system() {
  workloads::BondedSystem system;
  system.box = {{{3, 0, 0}, {0, 4, 0}, {0, 0, 5}}};
  system.x_before = {0, 2, 2, 1, 2, 2, 2, 2, 2, 0.1, 0.1, 0.1, 2.9, 0.1, 0.1, 2.9, 3.9, 4.9, 1, 1, 1};
  system.topology = {{1, 2, 3, 4, 5, 6, 7},
                     {{{0, 1}, 1}, {{1, 2}, 1}, {{2, 0}, 1}, {{3, 4}, 0.2}, {{5, 4}, std::sqrt(0.08)}}};
  return system;
}

TEST(Shares, OfConstraintsHaveEveryAtomOnceAndEveryBondWhole) {
  const workloads::BondedSystem system = awkward_system();
  constexpr GridShape replicas{3, 2, 4};
  const Vector3 sides{9, 8, 20};
  for (const int ranks : rank_counts) {
    std::multiset<std::pair<int, int>> atoms;
    std::size_t bonds = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      const workloads::OwnAtoms own(system, replicas, rank, ranks);
      std::vector<Vector3> x;
      for (const auto [replica, atom] : own.places) {
        atoms.emplace(replica, atom);
        EXPECT_EQ(own.topology.masses[x.size()], atom + 1);
        const double* first = &system.x_before[3 * std::size_t(atom)];
        x.push_back(Vector3{first[0], first[1], first[2]} + combine(point_at(replicas, replica), system.box));
      }
      for (const auto& [pair, length] : own.topology.constraints) {
        Vector3 d = x.at(pair[0]) - x.at(pair[1]);
        for (int a = 0; a < 3; ++a) d[a] = std::remainder(d[a], sides[a]);
        EXPECT_NEAR(norm(d), length, 1e-12);
      }
      bonds += own.topology.constraints.size();
    }
    EXPECT_EQ(atoms.size(), 24 * 7);
    EXPECT_EQ(std::set(atoms.begin(), atoms.end()).size(), 24 * 7);
    EXPECT_EQ(bonds, 24 * 5);
  }
}

}  // namespace
}  // namespace miniapp::test
