#pragma once

// Kernels see a tiling, and the arrays of the batch of tiles that they are working on, through these types.

#include "backends/unroll.hpp"
#include "kernels/grid_integration/detail/tiling.hpp"
#include "math/orbitals.hpp"
#include "miniapp/pair_layout.hpp"

namespace miniapp::grid {

/// A row of a tile belongs to one of the tile's atoms, and to one of that atom's orbitals.
struct alignas(8) RowOwner {
  int tile_atom;
  std::int16_t orbital;
  std::int16_t orbitals;
};

/// A point lies this many steps from its tile's corner along each axis. The fourth byte is padding.
using PointSteps = std::array<std::uint8_t, 4>;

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
  int top_l;                    ///< No orbital has a higher l.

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

  /// The result is the offset of the matrix block of a tile's atoms `early` <= `late`, or -1 if they do not
  /// overlap.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t block(const Tile& tile, int early, int late) const {
    return pair_offsets[tile.first_pair + late * (late + 1) / 2 + early];
  }

  /// The result is the offset of the matrix element of two rows of a folded tile, or -1 if there is none.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t element(const Tile& tile, RowOwner early, RowOwner late) const {
    const std::int64_t offset = block(tile, early.tile_atom, late.tile_atom);
    return offset < 0 ? offset : offset + early.orbital * late.orbitals + late.orbital;
  }

  /// `add_elements` atomically adds sums[r][c] to element (row(r), column(c)) of a symmetric matrix, wherever
  /// that lies in the tile's lower triangle. The look-ups for a row come before its additions, so that they
  /// overlap.
  template <class Sum, int Rows, int Columns, class Row, class Column>
  KOKKOS_FORCEINLINE_FUNCTION void add_elements(double* matrix, const Tile& tile,
                                                const Sum (&sums)[Rows][Columns], const Row& row,
                                                const Column& column) const {
    const auto owner = [&](int index) {
      return row_owners[tile.first_row + Kokkos::min(index, tile.rows - 1)];
    };
    RowOwner early[Columns];
    RowOwner late[Rows];
    for (int c = 0; c < Columns; ++c) early[c] = owner(column(c));
    for (int r = 0; r < Rows; ++r) late[r] = owner(row(r));
    MINIAPP_UNROLL
    for (int r = 0; r < Rows; ++r) {
      std::int64_t at[Columns];
      MINIAPP_UNROLL
      for (int c = 0; c < Columns; ++c)
        at[c] = row(r) < tile.rows && column(c) <= row(r) ? element(tile, early[c], late[r]) : -1;
      MINIAPP_UNROLL
      for (int c = 0; c < Columns; ++c) {
        if (at[c] < 0) continue;
        Kokkos::atomic_add(matrix + at[c], sums[r][c]);
        if (early[c].tile_atom != late[r].tile_atom || column(c) == row(r)) continue;
        // An atom's own block is stored whole.
        Kokkos::atomic_add(matrix + at[c] + (row(r) - column(c)) * (late[r].orbitals - 1), sums[r][c]);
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
  std::int64_t first_dense;

  // Each of these holds tile after tile, as [point / Panel][row][point % Panel].
  Real* orbitals[component_count];
  /// Each is a matrix times the orbitals' component of the same number.
  Real* products[first_order_components];
  Real* dense;  ///< [tile][row][padded row]

  /// A tile starts at this offset in `orbitals` and `products`.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t start(const Tiles& tiles, const Tile& tile) const {
    return (tile.first_row - first_row) * tiles.points;
  }
  KOKKOS_FORCEINLINE_FUNCTION Real* dense_of(const Tile& tile) const {
    return dense + (tile.first_dense - first_dense);
  }
};

/// A row and point lie at this offset from the start of their tile.
template <int Panel>
KOKKOS_FORCEINLINE_FUNCTION int place(const Tile& tile, int row, int point) {
  return (point / Panel * tile.rows + row) * Panel + point % Panel;
}

/// The store builds a tiling, and owns its copy in the execution space's memory.
class TileStore {
 public:
  /// The context's ranks share the blocks.
  TileStore(const Context& context, const Structure& structure, const PairLayout& layout,
            const GridBlocks& blocks, bool fold);

  const Tiles& view() const { return m_view; }
  /// The list is on the host. Its last tile only holds the totals.
  const std::vector<Tile>& list() const { return m_list; }
  int count() const { return static_cast<int>(m_list.size()) - 1; }

  /// The result is that of GridIntegration::count_products.
  double count_products(const Context& context) const;

 private:
  std::vector<Tile> m_list;
  SpeciesTables m_species;
  View<Tile*> m_tiles;
  View<TileAtom*> m_atoms;
  View<Vector3*> m_images;
  View<RowOwner*> m_row_owners;
  View<std::int64_t*> m_pair_offsets;
  View<PointSteps*> m_point_steps;
  View<double*> m_point_offsets;
  Tiles m_view{};
};

}  // namespace miniapp::grid
