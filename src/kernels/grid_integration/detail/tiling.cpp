#include "kernels/grid_integration/detail/tiling.hpp"

#include <algorithm>
#include <utility>

#include "core/host_loops.hpp"
#include "core/require.hpp"

namespace miniapp::grid {

namespace {

/// `for_each_image` calls visit(tile, atom, displacement, cell) for each image that reaches each owned tile.
/// One thread visits a tile, in order of atom and cell.
template <class Visit>
void for_each_image(const Structure& structure, const PairLayout& layout, const GridBlocks& blocks,
                    Range owned, const Visit& visit) {
  std::vector<int> held;
  for (int atom = 0; atom < std::ssize(structure.atoms); ++atom) {
    if (layout.first_pair[atom + 1] > layout.first_pair[atom]) held.push_back(atom);
  }
  const Cell steps = grid_steps(structure.cell, blocks.grid);
  const Cell dual_steps = dual(steps);
  constexpr int tiles_per_task = 256;
  for_ranges(
      owned.size(),
      [&](Range some) {
        std::vector<std::pair<std::int64_t, Vector3>> reached;
        for (const int atom : held) {
          const double cutoff = structure.species[structure.atoms[atom].species].cutoff();
          const Vector3 centre = project(dual_steps, structure.atoms[atom].position);
          reached.clear();
          const auto keep_if_reached = [&](std::int64_t tile, const auto& spans) {
            if (may_reach(steps, spans, centre, cutoff))
              reached.emplace_back(tile - owned.begin, corner_of(spans));
          };
          blocks.for_each_near(centre, reach_in_steps(dual_steps, cutoff), keep_if_reached,
                               {owned.begin + some.begin, owned.begin + some.end});
          // The search moves the tile by lattice vectors, which is to move the atom the other way.
          for (auto found = reached.rbegin(); found != reached.rend(); ++found) {
            const auto& [tile, corner] = *found;
            GridShape cell{};
            for (int a = 0; a < 3; ++a)
              cell[a] = -static_cast<int>(std::floor((corner[a] - blocks.box.first[a]) / blocks.grid[a]));
            visit(tile, atom, combine(corner - centre, steps), cell);
          }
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

std::vector<Count> count_images(const Structure& structure, const PairLayout& layout,
                                const GridBlocks& blocks, Range tiles, bool fold) {
  const std::vector<int> orbitals = orbitals_by_species(structure);
  std::vector<Count> counts(tiles.size());
  for_each_image(structure, layout, blocks, tiles, [&](std::int64_t t, int atom, const Vector3&, GridShape) {
    counts[t].add(atom, orbitals[structure.atoms[atom].species], fold);
  });
  return counts;
}

}  // namespace

Tiling::Tiling(const Structure& structure, const PairLayout& layout, const GridBlocks& blocks, Range owned,
               bool fold) {
  const std::vector<int> orbitals = orbitals_by_species(structure);

  // A first pass counts, and a second, counting again, knows where everything goes.
  std::vector<Count> counts = count_images(structure, layout, blocks, owned, fold);
  std::vector<std::int64_t> first_image(owned.size() + 1);
  std::vector<int> listed(owned.size());  // It holds each block's place among the tiles.
  tiles.reserve(owned.size() + 1);
  Tile tile{};
  for (std::int64_t t = 0; t < owned.size(); ++t) {
    const Count count = std::exchange(counts[t], {});
    first_image[t + 1] = first_image[t] + count.images;
    if (count.images == 0) continue;
    constexpr int most_rows = 1 << 15;
    require(count.rows <= most_rows, count.rows, " orbitals reach one tile of the grid, and the limit is ",
            most_rows, ": use a finer grid, or smaller tiles");
    const auto place = point_at(blocks.counts(), owned.begin + t);
    for (int a = 0; a < 3; ++a) tile.corner[a] = place[a] * blocks.shape[a];
    tile.atoms = count.atoms;
    tile.rows = count.rows;
    listed[t] = static_cast<int>(tiles.size());
    tiles.push_back(tile);
    tile.first_atom += tile.atoms;
    tile.first_row += tile.rows;
    tile.first_pair += std::int64_t{tile.atoms} * (tile.atoms + 1) / 2;
  }
  tile.atoms = tile.rows = 0;
  tiles.push_back(tile);

  images = large_vector<Vector3>(first_image.back());
  atoms = large_vector<TileAtom>(tile.first_atom);
  cells = large_vector<GridShape>(tile.first_atom);
  for_each_image(
      structure, layout, blocks, owned,
      [&](std::int64_t t, int atom, const Vector3& displacement, GridShape cell) {
        const Count before = counts[t];
        const std::int64_t image = first_image[t] + before.images;
        const std::int64_t tile_atom = tiles[listed[t]].first_atom + before.atoms;
        const int species = structure.atoms[atom].species;
        images[image] = displacement;
        if (counts[t].add(atom, orbitals[species], fold)) {
          atoms[tile_atom] = {
              listed[t],   atom, species, before.rows, static_cast<std::uint16_t>(orbitals[species]),
              all_patches, 1,    image};
          if (layout.sampling == Sampling::multi_k) cells[tile_atom] = cell;
        } else {
          ++atoms[tile_atom - 1].images;
        }
      });
}

Range share_of_tiles(const Structure& structure, const PairLayout& layout, const GridBlocks& blocks,
                     bool fold, int rank, int ranks) {
  const Range all{0, point_count(blocks.counts())};
  if (ranks == 1) return all;
  std::vector<std::int64_t> work_before{0};
  for (const Count& count : count_images(structure, layout, blocks, all, fold))
    work_before.push_back(work_before.back() + std::llround(work_at_a_point(count.evaluated, count.rows)));
  const auto first_of = [&](int some_rank) {
    const std::int64_t work = work_before.back() / ranks * some_rank;
    return some_rank == ranks ? all.end : std::ranges::lower_bound(work_before, work) - work_before.begin();
  };
  return {first_of(rank), first_of(rank + 1)};
}

}  // namespace miniapp::grid
