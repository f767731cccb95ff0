#pragma once

// The grid is cut into tiles. The orbitals that reach a tile are the rows of a small dense problem.

#include <vector>

#include "math/grid_blocks.hpp"
#include "miniapp/pair_layout.hpp"

namespace miniapp::grid {

/// A dense matrix over a tile's rows has its own rows padded to a multiple of this.
constexpr int dense_padding = 16;

/// A patch is a compact run of a tile's points. Most atoms at the rim of a tile miss some of its patches.
constexpr int patch_points = 64;
/// Bit n is clear only if the orbitals are zero throughout patch n.
using Patches = std::uint16_t;
constexpr Patches all_patches = std::numeric_limits<Patches>::max();

struct Tile {
  int corner[3];  ///< The corner is the tile's first point in the box.
  int atoms;
  int rows;
  // The rest are sums over the earlier tiles.
  std::int64_t first_atom;
  std::int64_t first_row;
  std::int64_t first_pair;  ///< It counts pairs of atoms a >= b.
};

/// A TileAtom is an atom whose orbitals reach a tile. A tile lists them in order of atom, then of cell.
struct TileAtom {
  int tile;
  int atom;
  int species;
  int row;  ///< The atom's first orbital has this row of the tile.
  std::uint16_t orbitals;
  Patches patches;
  int images;
  std::int64_t first_image;
};

struct Tiling {
  /// A tiling lists, for the tiles in `owned`, the atoms that the layout has blocks for. With `fold`, all the
  /// images of an atom that reach a tile are one TileAtom, whose rows are their sum; without it each image is
  /// a TileAtom.
  Tiling(const Structure& structure, const PairLayout& layout, const GridBlocks& blocks, Range owned,
         bool fold);

  std::vector<Tile> tiles;  ///< Only tiles with atoms are listed. An extra one at the end holds the totals.
  std::vector<TileAtom> atoms;
  std::vector<Vector3> images;  ///< Each is the displacement from an image to its tile's corner.
  /// Each TileAtom lies this many lattice vectors from its atom's position. They are zero at the Gamma point.
  std::vector<GridShape> cells;
};

/// The result is a rank's range of tiles. All ranks get about the same work, however unevenly the atoms fill
/// the cell.
Range share_of_tiles(const Structure& structure, const PairLayout& layout, const GridBlocks& blocks,
                     bool fold, int rank, int ranks);

}  // namespace miniapp::grid
