// The cell list, against a search of every pair in every image.

#include "math/neighbours.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "dice.hpp"

namespace miniapp::test {
namespace {

double reach(int first_species, int second_species) { return 1.5 + first_species + 2.0 * second_species; }

/// Tries far more images than can be within reach.
std::vector<Neighbour> every_pair(const Structure& structure) {
  constexpr int farthest = 7, side = 2 * farthest + 1;
  std::vector<Neighbour> found;
  for (int i = 0; i < std::ssize(structure.atoms); ++i) {
    for (int j = 0; j < std::ssize(structure.atoms); ++j) {
      const Atom &from = structure.atoms[i], &to = structure.atoms[j];
      for (int image = 0; image < side * side * side; ++image) {
        GridShape cells = point_at({side, side, side}, image);
        for (int& count : cells) count -= farthest;
        const Vector3 d = to.position + combine(cells, structure.cell) - from.position;
        if (norm(d) < reach(from.species, to.species)) found.push_back({i, j, d});
      }
    }
  }
  return found;
}

TEST(Neighbours, MatchASearchOfEveryImageInSkewedCellsBothThinAndWide) {
  Dice dice(5);
  for (const Vector3& sides : {Vector3{2.5, 3, 3.5}, {3, 20, 9}, {18, 16, 21}}) {
    Structure structure{dice.cell(sides), std::vector<Species>(2), {}};
    for (int atom = 0; atom < 70; ++atom)  // some lie outside the cell
      structure.atoms.push_back({dice.below(2), combine(dice.vector(1.5), structure.cell)});

    const auto found = find_neighbours(structure, reach), expected = every_pair(structure);
    ASSERT_EQ(found.size(), expected.size());
    for (std::size_t n = 0; n < found.size(); ++n) {
      ASSERT_EQ(std::pair(found[n].from, found[n].to), std::pair(expected[n].from, expected[n].to));
      ASSERT_LT(norm(found[n].displacement - expected[n].displacement), 1e-12);
    }
    const auto at_zero = [](const Neighbour& pair) { return pair.displacement == Vector3{}; };
    EXPECT_EQ(std::ranges::count_if(found, at_zero), std::ssize(structure.atoms));
  }
}

}  // namespace
}  // namespace miniapp::test
