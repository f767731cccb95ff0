#include "kernels/grid_integration/detail/tiling.hpp"

#include <algorithm>
#include <utility>

#include "core/host_loops.hpp"
#include "math/grid_blocks.hpp"

namespace miniapp::grid {

namespace {

/// The result is false only if no point of a block is within `radius` of `centre`. The test is exact in
/// rectangular cells.
bool may_reach(const Cell& steps, const std::array<GridBlocks::Span, 3>& spans, const Vector3& centre,
               double radius) {
  Vector3 to_nearest{};
  for (int a = 0; a < 3; ++a) to_nearest[a] = std::clamp(centre[a], spans[a].low, spans[a].high) - centre[a];
  const Vector3 direction = combine(to_nearest, steps);
  if (dot(direction, direction) < radius * radius) return true;

  double gap = 0;  // It is measured along that direction, to the block's nearest corner.
  for (int a = 0; a < 3; ++a) {
    const double along = dot(direction, steps[a]);
    gap += along * ((along > 0 ? spans[a].low : spans[a].high) - centre[a]);
  }
  return gap < radius * norm(direction);
}

/// `for_each_image` calls visit(tile, atom, displacement) for each image that reaches each owned tile. One
/// thread visits a tile, atom by atom.
template <class Visit>
void for_each_image(const Structure& structure, const GridBlocks& blocks, Range owned, const Visit& visit) {
  const Cell steps = grid_steps(structure.cell, blocks.grid);
  const Cell dual_steps = dual(steps);
  constexpr int tiles_per_task = 256;
  for_ranges(
      owned.size(),
      [&](Range some) {
        for (int atom = 0; atom < std::ssize(structure.atoms); ++atom) {
          const double cutoff = structure.species[structure.atoms[atom].species].cutoff();
          const Vector3 centre = project(dual_steps, structure.atoms[atom].position);
          const auto visit_if_reached = [&](std::int64_t tile, const auto& spans) {
            if (may_reach(steps, spans, centre, cutoff))
              visit(tile - owned.begin, atom, combine(corner_of(spans) - centre, steps));
          };
          blocks.for_each_near(centre, reach_in_steps(dual_steps, cutoff), visit_if_reached,
                               {owned.begin + some.begin, owned.begin + some.end});
        }
      },
      tiles_per_task);
}

/// A Count tallies what reaches a tile, atom by atom.
struct Count {
  int images = 0, atoms = 0, rows = 0;
  int evaluated = 0;  ///< It counts the orbitals of all the images.
  int last_atom = -1;

  /// `add` counts an image, and says whether it starts a new TileAtom. With `fold`, an atom's images share
  /// one.
  bool add(int atom, int orbitals, bool fold) {
    ++images;
    evaluated += orbitals;
    if (fold && last_atom == atom) return false;
    ++atoms;
    rows += orbitals;
    last_atom = atom;
    return true;
  }
};

std::vector<int> orbitals_by_species(const Structure& structure) {
  std::vector<int> orbitals;
  for (const Species& species : structure.species) orbitals.push_back(species.orbitals());
  return orbitals;
}

std::vector<Count> count_images(const Structure& structure, const GridBlocks& blocks, Range tiles,
                                bool fold) {
  const std::vector<int> orbitals = orbitals_by_species(structure);
  std::vector<Count> counts(tiles.size());
  for_each_image(structure, blocks, tiles, [&](std::int64_t t, int atom, const Vector3&) {
    counts[t].add(atom, orbitals[structure.atoms[atom].species], fold);
  });
  return counts;
}

}  // namespace

Tiling::Tiling(const Structure& structure, GridShape grid, GridShape shape, Range owned, bool fold) {
  const GridBlocks blocks{grid, shape};
  const std::vector<int> orbitals = orbitals_by_species(structure);

  // A first pass counts, and a second, counting again, knows where everything goes.
  std::vector<Count> counts = count_images(structure, blocks, owned, fold);
  std::vector<std::int64_t> first_image(owned.size() + 1);
  std::vector<int> listed(owned.size());  // It holds each block's place among the tiles.
  tiles.reserve(owned.size() + 1);
  Tile tile{};
  for (std::int64_t t = 0; t < owned.size(); ++t) {
    const Count count = std::exchange(counts[t], {});
    first_image[t + 1] = first_image[t] + count.images;
    if (count.images == 0) continue;
    const auto place = point_at(blocks.counts(), owned.begin + t);
    for (int a = 0; a < 3; ++a) tile.corner[a] = place[a] * shape[a];
    tile.atoms = count.atoms;
    tile.rows = count.rows;
    listed[t] = static_cast<int>(tiles.size());
    tiles.push_back(tile);
    tile.first_atom += tile.atoms;
    tile.first_row += tile.rows;
    tile.first_pair += std::int64_t{tile.atoms} * (tile.atoms + 1) / 2;
    tile.first_dense += std::int64_t{tile.rows} * round_up(tile.rows, dense_padding);
  }
  tile.atoms = tile.rows = 0;
  tiles.push_back(tile);

  images = large_vector<Vector3>(first_image.back());
  atoms = large_vector<TileAtom>(tile.first_atom);
  for_each_image(structure, blocks, owned, [&](std::int64_t t, int atom, const Vector3& displacement) {
    const Count before = counts[t];
    const std::int64_t image = first_image[t] + before.images;
    const std::int64_t tile_atom = tiles[listed[t]].first_atom + before.atoms;
    const int species = structure.atoms[atom].species;
    images[image] = displacement;
    if (counts[t].add(atom, orbitals[species], fold)) {
      atoms[tile_atom] = {listed[t], atom, species, before.rows, orbitals[species], 1, image};
    } else {
      ++atoms[tile_atom - 1].images;
    }
  });
}

Range share_of_tiles(const Structure& structure, GridShape grid, GridShape shape, bool fold, int rank,
                     int ranks) {
  const GridBlocks blocks{grid, shape};
  const Range all{0, point_count(blocks.counts())};
  if (ranks == 1) return all;
  // Evaluating an orbital is reckoned to cost as much as this many products of two orbitals.
  constexpr int evaluation_cost = 100;
  std::vector<std::int64_t> work_before{0};
  for (const Count& count : count_images(structure, blocks, all, fold)) {
    const std::int64_t evaluated = count.evaluated, rows = count.rows;
    work_before.push_back(work_before.back() + evaluation_cost * evaluated + rows * rows);
  }
  const auto first_of = [&](int some_rank) {
    const std::int64_t work = work_before.back() / ranks * some_rank;
    return some_rank == ranks ? all.end : std::ranges::lower_bound(work_before, work) - work_before.begin();
  };
  return {first_of(rank), first_of(rank + 1)};
}

}  // namespace miniapp::grid
