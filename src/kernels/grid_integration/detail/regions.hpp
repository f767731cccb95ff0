#pragma once

// A GPU finds an element of a dense matrix with one addition. So consecutive tiles form a region, and share a
// dense copy of the matrix over the orbitals that reach any of them.

#include "kernels/grid_integration/detail/tiling.hpp"

namespace miniapp::grid {

struct Region {
  int first_tile;
  int rows;
  std::int64_t first_block;
};

/// The block at `offset` in the sparse matrix has this place in a region's dense one.
struct PlacedBlock {
  std::int64_t offset;
  std::uint16_t row, column, height, width;
};

struct Regions {
  Regions(const Tiling& tiling, const PairLayout& layout);

  std::vector<Region> list;  ///< An extra one at the end holds the totals.
  std::vector<PlacedBlock> blocks;
  std::vector<std::uint16_t> atom_rows;  ///< Each TileAtom's first orbital has this row of its region.
};

}  // namespace miniapp::grid
