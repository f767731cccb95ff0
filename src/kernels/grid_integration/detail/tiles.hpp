#pragma once

// Kernels see a tiling, and the arrays of the batch of tiles that they are working on, through these types.

#include "backends/unroll.hpp"
#include "kernels/grid_integration/detail/regions.hpp"
#include "math/orbitals.hpp"
#include "miniapp/pair_layout.hpp"

namespace miniapp::grid {

/// A row of a tile belongs to one of the tile's atoms, and to one of that atom's orbitals.
struct alignas(8) RowOwner {
  std::uint16_t tile_atom, orbital, orbitals;
  Patches patches;
};

KOKKOS_FORCEINLINE_FUNCTION bool has_patch(unsigned patches, int patch) {
  return (patches >> patch & 1) != 0;
}

/// A list numbers the rows that reach some consecutive patches of a tile, in order.
struct RowList {
  const std::uint16_t* rows;
  int size;
};

/// An element's block starts at -1 if there is none.
struct Element {
  std::int64_t block;
  int within;
};

/// A point lies this many steps from its tile's corner along each axis. The fourth byte is padding.
using PointSteps = std::array<std::uint8_t, 4>;

/// Whatever leaves points out adds this fraction to a squared cutoff, which covers any difference in rounding
/// from the test that the evaluation makes.
constexpr double cutoff_margin = 1e-12;

struct Tiles {
  GridShape grid;  ///< Fields lie on a box of these extents.
  int points;      ///< A tile has this many, counting those that overhang the grid.
  const Tile* tiles;
  const TileAtom* atoms;
  const Vector3* images;
  const SpeciesTable* species;
  const RowOwner* row_owners;
  const std::int64_t* pair_offsets;
  const PointSteps* point_steps;
  const double* point_offsets;  ///< [axis][point], from the corner
  bool multi_k;                 ///< Each image has matrix blocks of its own.
  int top_l;                    ///< No orbital has a higher l.
  int lists;                    ///< A tile has this many lists of rows.
  const std::uint16_t* listed_rows;
  const int* list_sizes;
  const std::uint16_t* dense_rows;  ///< Each row of a tile is this row of its region.
  int longest_list;

  KOKKOS_FORCEINLINE_FUNCTION RowList row_list(int tile, int list) const {
    return {listed_rows + tiles[tile].first_row * lists + list * tiles[tile].rows,
            list_sizes[std::int64_t{tile} * lists + list]};
  }

  /// The result is the place of a tile's point in a field, or -1 if the point overhangs the grid.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t field_index(const Tile& tile, int point) const {
    const int i = tile.corner[0] + point_steps[point][0];
    const int j = tile.corner[1] + point_steps[point][1];
    const int k = tile.corner[2] + point_steps[point][2];
    return i < grid[0] && j < grid[1] && k < grid[2] ? (std::int64_t{i} * grid[1] + j) * grid[2] + k : -1;
  }

  /// `d` receives the displacement from an image to the point, or to a register's worth of points from it on.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void displacement(std::int64_t image, int point, T (&d)[3]) const {
    for (int a = 0; a < 3; ++a) d[a] = T(images[image][a]) + load<T>(point_offsets + a * points + point);
  }

  KOKKOS_INLINE_FUNCTION bool reaches(const TileAtom& tile_atom, int point,
                                      double margin = cutoff_margin) const {
    for (int image = 0; image < tile_atom.images; ++image) {
      double d[3];
      displacement(tile_atom.first_image + image, point, d);
      if (dot(d, d) < species[tile_atom.species].cutoff_squared * (1 + margin)) return true;
    }
    return false;
  }

  /// The result is the offset of the matrix block of a tile's atoms `early` <= `late`, or -1 if they do not
  /// overlap.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t block(const Tile& tile, int early, int late) const {
    return pair_offsets[tile.first_pair + late * (late + 1) / 2 + early];
  }

  /// The result is the matrix element of two rows, in either order.
  KOKKOS_FORCEINLINE_FUNCTION Element element(const Tile& tile, RowOwner a, RowOwner b) const {
    const std::int64_t* blocks = pair_offsets + tile.first_pair;
    const unsigned i = a.tile_atom, j = b.tile_atom;
    const unsigned in_order = j * (j + 1) / 2 + i, reversed = i * (i + 1) / 2 + j;
    const int forwards = a.orbital * b.orbitals + b.orbital, backwards = b.orbital * a.orbitals + a.orbital;
    return {blocks[i <= j ? in_order : reversed], i <= j ? forwards : backwards};
  }

  /// Teams pad a tile with rows before the first, which reach no patch.
  KOKKOS_FORCEINLINE_FUNCTION RowOwner owner(const Tile& tile, int row) const {
    return row < 0 ? RowOwner{} : row_owners[tile.first_row + row];
  }

  /// `add_elements` atomically adds sum(r, c) to element (row(r), column(c)) of a symmetric matrix, wherever
  /// that lies in the tile's upper triangle. The look-ups for a row come before its additions, so that they
  /// overlap.
  template <int Rows, int Columns, class Sum, class Row, class Column>
  KOKKOS_FORCEINLINE_FUNCTION void add_elements(double* matrix, const Tile& tile, const Sum& sum,
                                                const Row& row, const Column& column) const {
    RowOwner down[Rows];
    RowOwner along[Columns];
    for (int r = 0; r < Rows; ++r) down[r] = owner(tile, row(r));
    for (int c = 0; c < Columns; ++c) along[c] = owner(tile, column(c));
    MINIAPP_UNROLL
    for (int r = 0; r < Rows; ++r) {
      Element at[Columns];
      MINIAPP_UNROLL
      for (int c = 0; c < Columns; ++c) {
        const bool meet = row(r) <= column(c) && (down[r].patches & along[c].patches) != 0;
        at[c] = meet ? element(tile, down[r], along[c]) : Element{-1, 0};
      }
      MINIAPP_UNROLL
      for (int c = 0; c < Columns; ++c) {
        if (at[c].block < 0) continue;
        double* to = matrix + at[c].block + at[c].within;
        Kokkos::atomic_add(to, sum(r, c));
        // An atom's own block is stored whole.
        if (down[r].tile_atom == along[c].tile_atom && row(r) != column(c))
          Kokkos::atomic_add(to + (column(c) - row(r)) * (down[r].orbitals - 1), sum(r, c));
      }
    }
  }
};

/// The weight of each point of a tile is a field times a constant.
struct Weights {
  Unmanaged<const double*> field;
  double scale;

  KOKKOS_FORCEINLINE_FUNCTION double operator()(const Tiles& tiles, const Tile& tile, int point) const {
    const std::int64_t index = tiles.field_index(tile, point);
    return index < 0 ? 0 : scale * field[index];
  }
};

/// These flags say which derivatives of the orbitals an operation stores.
enum Parts : unsigned { values = 1, gradients = 2, hessians = 4 };

/// Component 0 is the value, 1 to 3 the gradient, and 4 to 9 the upper triangle of the Hessian.
constexpr int component_count = 10;
constexpr int first_order_components = 4;  ///< They are the value and the gradient.
constexpr int hessian_component(int a, int b) {
  return first_order_components + a + b + static_cast<int>(a > 0 && b > 0);
}

/// The stress is symmetric, so only its upper triangle is kept.
constexpr int stress_components = 6;

/// A batch holds consecutive tiles and their working arrays.
template <class Real>
struct Batch {
  int first_tile;
  int tile_count;
  int most_rows;   ///< No tile of the batch has more.
  int most_atoms;  ///< No tile of the batch has more.
  std::int64_t first_atom;
  int atom_count;
  std::int64_t first_row;
  std::int64_t row_count;

  // Each of these holds tile after tile, as [point / Panel][row][point % Panel].
  Real* orbitals[component_count];
  /// Each is a matrix times the orbitals' component of the same number.
  Real* products[first_order_components];
  /// A host thread has its tile's matrix here, as [row][padded row]. A GPU has its region's, as [row][row].
  Real* dense;
  int dense_rows;             ///< The region has this many.
  const PlacedBlock* blocks;  ///< Only a region's first batch has them, and fills `dense` for the others.
  std::int64_t block_count;

  /// A tile starts at this offset in `orbitals` and `products`.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t start(const Tiles& tiles, const Tile& tile) const {
    return (tile.first_row - first_row) * tiles.points;
  }
};

/// A row and point lie at this offset from the start of their tile.
template <int Panel>
KOKKOS_FORCEINLINE_FUNCTION int place(const Tile& tile, int row, int point) {
  const unsigned at = point;  // It is divided by a shift.
  return (static_cast<int>(at / Panel) * tile.rows + row) * Panel + static_cast<int>(at % Panel);
}

/// The store builds a tiling, and owns its copy in the execution space's memory.
class TileStore {
 public:
  /// The context's ranks share the blocks. Unless `patches_per_list` is 0, the store finds each atom's
  /// patches, gives the first rows to the atoms that reach fewest, lists the rows, and forms regions.
  TileStore(const Context& context, const Structure& structure, const PairLayout& layout,
            const GridBlocks& blocks, bool fold, int patches_per_list);

  const Tiles& view() const { return m_view; }
  /// The list is on the host. Its last tile only holds the totals.
  const std::vector<Tile>& list() const { return m_list; }
  int count() const { return static_cast<int>(m_list.size()) - 1; }

  /// The list is on the host, and ends as that of Regions does. With no lists of rows it has one region, of
  /// no rows.
  const std::vector<Region>& regions() const { return m_regions; }
  const PlacedBlock* blocks() const { return m_blocks.data(); }

  /// The result is that of GridIntegration::count_products.
  double count_products(const Context& context) const;

 private:
  std::vector<Tile> m_list;
  std::vector<Region> m_regions;
  SpeciesTables m_species;
  View<Tile*> m_tiles;
  View<TileAtom*> m_atoms;
  View<Vector3*> m_images;
  View<RowOwner*> m_row_owners;
  View<std::int64_t*> m_pair_offsets;
  View<std::uint16_t*> m_listed_rows;
  View<int*> m_list_sizes;
  View<PlacedBlock*> m_blocks;
  View<std::uint16_t*> m_dense_rows;
  View<PointSteps*> m_point_steps;
  View<double*> m_point_offsets;
  Tiles m_view{};
};

}  // namespace miniapp::grid
