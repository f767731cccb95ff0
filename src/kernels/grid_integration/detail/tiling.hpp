#pragma once

// The grid is cut into tiles. The orbitals that reach a tile are the rows of a small dense problem.

#include <vector>

#include "miniapp/structure.hpp"

namespace miniapp::grid {

/// A dense matrix over a tile's rows has its own rows padded to a multiple of this.
constexpr int dense_padding = 16;

struct Tile {
  int corner[3];  ///< its first grid point
  int visitors;
  int rows;
  // Sums over the earlier tiles.
  std::int64_t first_visitor;
  std::int64_t first_row;
  std::int64_t first_pair;   ///< of visitors a >= b
  std::int64_t first_dense;  ///< of elements in padded dense matrices
};

/// An atom whose orbitals reach a tile. A tile's visitors are in order of atom.
struct Visitor {
  int tile;
  int atom;
  int species;
  int row;  ///< of its first orbital, within the tile
  int orbitals;
  int images;
  std::int64_t first_image;
};

struct Tiling {
  /// Lists the visitors of the tiles in `owned`. With `fold`, all the images of an atom that reach a tile are
  /// one visitor, whose rows are their sum; without it each image is a visitor.
  Tiling(const Structure& structure, GridShape grid, GridShape shape, Range owned, bool fold);

  std::vector<Tile> tiles;  ///< those that have visitors, then one that only holds the totals
  std::vector<Visitor> visitors;
  std::vector<Vector3> images;  ///< the displacement from each image to its tile's corner
};

/// A rank's range of tiles. All ranks get about the same work, however unevenly the atoms fill the cell.
Range share_of_tiles(const Structure& structure, GridShape grid, GridShape shape, bool fold, int rank,
                     int ranks);

}  // namespace miniapp::grid
