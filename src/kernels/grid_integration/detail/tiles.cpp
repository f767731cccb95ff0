#include "kernels/grid_integration/detail/tiles.hpp"

#include "math/lattice.hpp"
#include "miniapp/reduction.hpp"

namespace miniapp::grid {

namespace {

/// Atoms that reach few patches get the first rows, so that whole blocks of rows are zero in most patches.
void find_patches(const ExecutionSpace& space, const Tiles& tiles, const Unmanaged<TileAtom*>& atoms) {
  const RangePolicy each_atom(space, 0, atoms.size());
  Kokkos::parallel_for(
      "miniapp::grid_integration::find_patches", each_atom, KOKKOS_LAMBDA(std::int64_t v) {
        const TileAtom tile_atom = atoms(v);
        unsigned patches = 0;
        for (int point = 0; point < tiles.points; ++point) {
          if (!has_patch(patches, point / patch_points) && tiles.reaches(tile_atom, point))
            patches |= 1U << point / patch_points;
        }
        atoms(v).patches = static_cast<Patches>(patches);
      });
  Kokkos::parallel_for(
      "miniapp::grid_integration::order_rows", each_atom, KOKKOS_LAMBDA(std::int64_t v) {
        const auto key = [&](std::int64_t w) {
          return Kokkos::popcount(atoms(w).patches) * (all_patches + 1) + atoms(w).patches;
        };
        const Tile& tile = tiles.tiles[atoms(v).tile];
        int row = 0;
        for (std::int64_t w = tile.first_atom; w < tile.first_atom + tile.atoms; ++w)
          row += key(w) < key(v) || (key(w) == key(v) && w < v) ? atoms(w).orbitals : 0;
        atoms(v).row = row;
      });
}

/// The result is the size of the longest list.
int list_rows(const ExecutionSpace& space, const Tiles& tiles, int count, std::uint16_t* rows, int* sizes) {
  int longest = 0;
  Kokkos::parallel_reduce(
      "miniapp::grid_integration::list_rows", RangePolicy(space, 0, std::int64_t{count} * tiles.lists),
      KOKKOS_LAMBDA(std::int64_t item, int& most) {
        const Tile tile = tiles.tiles[item / tiles.lists];
        const int list = static_cast<int>(item % tiles.lists),
                  patches = tiles.points / patch_points / tiles.lists;
        const unsigned wanted = ((1U << patches) - 1) << list * patches;
        int size = 0;
        for (int row = 0; row < tile.rows; ++row) {
          if ((tiles.owner(tile, row).patches & wanted) != 0)
            rows[tile.first_row * tiles.lists + list * tile.rows + size++] = static_cast<std::uint16_t>(row);
        }
        sizes[item] = size;
        most = Kokkos::max(most, size);
      },
      Kokkos::Max<int>(longest));
  return longest;
}

void place_rows(const ExecutionSpace& space, const Tiles& tiles, const Regions& regions,
                std::uint16_t* dense_rows) {
  const auto atom_rows = upload(space, "miniapp::grid_integration::atom_rows", regions.atom_rows);
  Kokkos::parallel_for(
      "miniapp::grid_integration::place_rows", RangePolicy(space, 0, atom_rows.size()),
      KOKKOS_LAMBDA(std::int64_t v) {
        const TileAtom tile_atom = tiles.atoms[v];
        for (int n = 0; n < tile_atom.orbitals; ++n)
          dense_rows[tiles.tiles[tile_atom.tile].first_row + tile_atom.row + n] =
              static_cast<std::uint16_t>(atom_rows(v) + n);
      });
  space.fence("miniapp::grid_integration::place_rows");
}

/// `index_matrix` looks up, once per geometry, where each atom's rows and pairs lie in a matrix.
void index_matrix(const ExecutionSpace& space, const Tiles& tiles, const std::vector<GridShape>& atom_cells,
                  const PairLayout& layout, RowOwner* row_owners, std::int64_t* pair_offsets) {
  const auto first_pair = upload(space, "miniapp::grid_integration::first_pair", layout.first_pair);
  const auto partner = upload(space, "miniapp::grid_integration::partner", layout.partner);
  const auto lattice_vector =
      upload(space, "miniapp::grid_integration::lattice_vector", layout.lattice_vector);
  const auto cells = upload(space, "miniapp::grid_integration::cells", atom_cells);
  const auto offset = upload(space, "miniapp::grid_integration::offset", layout.offset);
  Kokkos::parallel_for(
      "miniapp::grid_integration::index_matrix", RangePolicy(space, 0, cells.size()),
      KOKKOS_LAMBDA(std::int64_t v) {
        const TileAtom tile_atom = tiles.atoms[v];
        const Tile& tile = tiles.tiles[tile_atom.tile];
        const auto early = static_cast<int>(v - tile.first_atom);
        for (std::uint16_t n = 0; n < tile_atom.orbitals; ++n) {
          row_owners[tile.first_row + tile_atom.row + n] = {static_cast<std::uint16_t>(early), n,
                                                            tile_atom.orbitals, tile_atom.patches};
        }
        // Both the tile's atoms and the atom's partners are in order, so one pass matches them.
        std::int64_t pair = first_pair(tile_atom.atom);
        const std::int64_t last = first_pair(tile_atom.atom + 1) - 1;
        for (int late = early; late < tile.atoms; ++late) {
          const int atom = tiles.atoms[tile.first_atom + late].atom;
          const auto lead = [&] {
            int ahead = partner(pair) - atom;
            for (int a = 0; a < 3 && ahead == 0; ++a)
              ahead = lattice_vector(pair)[a] - (cells(tile.first_atom + late)[a] - cells(v)[a]);
            return ahead;
          };
          while (pair < last && lead() < 0) ++pair;
          pair_offsets[tile.first_pair + late * (late + 1) / 2 + early] = lead() == 0 ? offset(pair) : -1;
        }
      });
  space.fence("miniapp::grid_integration::index_matrix");
}

/// A tile's points follow Morton's curve. Any run of them is then compact, so more atoms miss it altogether,
/// and its points share more pieces of the splines.
std::vector<GridShape> compact_order(GridShape shape) {
  std::vector<GridShape> order;
  for (int code = 0; std::ssize(order) < point_count(shape); ++code) {
    GridShape step{};
    for (int bit = 0; code >> bit != 0; ++bit) step[2 - bit % 3] |= (code >> bit & 1) << bit / 3;
    if (step[0] < shape[0] && step[1] < shape[1] && step[2] < shape[2]) order.push_back(step);
  }
  return order;
}

KOKKOS_INLINE_FUNCTION std::int64_t orbitals_at(const Tiles& tiles, const Tile& tile, int point) {
  int orbitals = 0;
  int counted_atom = -1;
  for (int v = 0; v < tile.atoms; ++v) {
    const TileAtom& tile_atom = tiles.atoms[tile.first_atom + v];
    if (tile_atom.atom == counted_atom || !tiles.reaches(tile_atom, point, 0)) continue;
    orbitals += tile_atom.orbitals;
    if (!tiles.multi_k) counted_atom = tile_atom.atom;
  }
  return orbitals;
}

}  // namespace

TileStore::TileStore(const Context& context, const Structure& structure, const PairLayout& layout,
                     const GridBlocks& blocks, bool fold, int patches_per_list)
    : m_species(context.space, structure.species) {
  const ExecutionSpace& space = context.space;
  const auto& [grid, shape, box] = blocks;
  const Communicator& ranks = context.communicator;
  Tiling tiling(structure, layout, blocks,
                share_of_tiles(structure, layout, blocks, fold, ranks.rank, ranks.size), fold);
  m_tiles = upload(space, "miniapp::grid_integration::tiles", tiling.tiles);
  m_atoms = upload(space, "miniapp::grid_integration::atoms", tiling.atoms);
  m_images = upload(space, "miniapp::grid_integration::images", tiling.images);
  m_list = tiling.tiles;

  const auto points = static_cast<int>(point_count(shape));
  std::vector<PointSteps> steps(points);
  const std::vector<GridShape> order = compact_order(shape);
  std::vector<double> offsets(3 * steps.size());
  for (int point = 0; point < points; ++point) {
    const auto step = order[point];
    const Vector3 offset = combine(step, grid_steps(structure.cell, grid));
    for (int a = 0; a < 3; ++a) {
      steps[point][a] = static_cast<std::uint8_t>(step[a]);
      offsets[a * points + point] = offset[a];
    }
  }
  m_point_steps = upload(space, "miniapp::grid_integration::point_steps", steps);
  m_point_offsets = upload(space, "miniapp::grid_integration::point_offsets", offsets);
  m_row_owners = allocate<RowOwner*>(space, "miniapp::grid_integration::row_owners", m_list.back().first_row);
  m_pair_offsets =
      allocate<std::int64_t*>(space, "miniapp::grid_integration::pair_offsets", m_list.back().first_pair);
  const int lists = patches_per_list == 0 ? 0 : points / patch_points / patches_per_list;
  m_listed_rows = allocate<std::uint16_t*>(space, "miniapp::grid_integration::listed_rows",
                                           m_list.back().first_row * lists);
  m_list_sizes = allocate<int*>(space, "miniapp::grid_integration::list_sizes", m_list.size() * lists);
  m_dense_rows = allocate<std::uint16_t*>(space, "miniapp::grid_integration::dense_rows",
                                          lists == 0 ? 0 : m_list.back().first_row);

  m_view = {box.extents,
            points,
            m_tiles.data(),
            m_atoms.data(),
            m_images.data(),
            m_species.tables.data(),
            m_row_owners.data(),
            m_pair_offsets.data(),
            m_point_steps.data(),
            m_point_offsets.data(),
            layout.sampling == Sampling::multi_k,
            m_species.top_l,
            lists,
            m_listed_rows.data(),
            m_list_sizes.data(),
            m_dense_rows.data(),
            0};
  if (lists > 0) find_patches(space, m_view, m_atoms);
  index_matrix(space, m_view, tiling.cells, layout, m_row_owners.data(), m_pair_offsets.data());
  m_regions = {{}, {count(), 0, 0}};
  if (lists == 0) return;

  m_view.longest_list = list_rows(space, m_view, count(), m_listed_rows.data(), m_list_sizes.data());
  const Regions regions(tiling, layout);
  m_regions = regions.list;
  m_blocks = upload(space, "miniapp::grid_integration::blocks", regions.blocks);
  place_rows(space, m_view, regions, m_dense_rows.data());
}

double TileStore::count_products(const Context& context) const {
  const Tiles tiles = m_view;
  const auto products = allocate<double*>(context.space, "miniapp::grid_integration::products", count());
  constexpr int team_size = 64;
  Kokkos::parallel_for(
      "miniapp::grid_integration::count_products", teams(context.space, count(), team_size),
      KOKKOS_LAMBDA(const Team& team) {
        const Tile& tile = tiles.tiles[team.league_rank()];
        std::int64_t total = 0;
        Kokkos::parallel_reduce(
            Kokkos::TeamThreadRange(team, tiles.points),
            [&](int point, std::int64_t& sum) {
              const std::int64_t n = tiles.field_index(tile, point) < 0 ? 0 : orbitals_at(tiles, tile, point);
              sum += n * (n + 1) / 2;
            },
            total);
        if (team.team_rank() == 0) products(team.league_rank()) = static_cast<double>(total);
      });
  return Reduction(context).sum<double>(products);
}

}  // namespace miniapp::grid
