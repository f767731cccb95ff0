#pragma once

// Grid integration works on boxes and on blocks of atom pairs. The rest of an SCF has slabs and block-cyclic
// matrices. These routes join the two, as in ABACUS.

#include "comm/redistribution.hpp"
#include "dft/slab.hpp"
#include "math/dense_grid.hpp"
#include "math/pair_elements.hpp"
#include "miniapp/grid_part.hpp"

namespace miniapp::dft {

/// The slabs own a field, and a box holds a copy of its points.
inline Redistribution route_to_box(const Slab& slab, const GridBox& box) {
  const auto first_planes = first_of_shares(slab.context.communicator, slab.grid[0]);
  std::vector<Redistribution::Piece> lines;
  for (int i = 0; i < box.extents[0]; ++i) {
    const int plane = box.first[0] + i;
    const auto owner =
        static_cast<int>(std::ranges::upper_bound(first_planes, plane) - first_planes.begin() - 1);
    for (int j = 0; j < box.extents[1]; ++j) {
      lines.push_back({owner, box.extents[2],
                       point_index(slab.grid, plane - static_cast<int>(first_planes[owner]), box.first[1] + j,
                                   box.first[2]),
                       point_index(box.extents, i, j, 0)});
    }
  }
  return {slab.context, lines};
}

/// The dense grid owns a matrix, and the owner of each of the part's blocks holds a copy of its elements.
inline Redistribution route_to_blocks(const Context& context, const GridPart& part, const DenseGrid& grid) {
  const PairLayout& layout = part.layout();
  const auto order = static_cast<int>(layout.first_orbital.back());
  const Cyclic rows = grid.rows_of(0), columns = grid.columns_of(0);
  std::vector<Redistribution::Piece> runs;
  std::int64_t next_column = -1, last_row = -1;
  const auto add_element = [&](std::int64_t offset, std::int64_t i, std::int64_t j, int) {
    const bool continues = i == last_row && j == next_column && j % grid.block != 0 &&
                           runs.back().offset + runs.back().length == offset;
    last_row = i;
    next_column = j + 1;
    if (continues) {
      ++runs.back().length;
      return;
    }
    const auto row = static_cast<int>(i), column = static_cast<int>(j);
    const int owner = rows.owner(row) * grid.columns + columns.owner(column);
    runs.push_back(
        {owner, 1,
         std::int64_t{rows.place(row)} * grid.columns_of(owner).count(order) + columns.place(column),
         offset});
  };
  for_each_element(layout, {0, atom_count(layout)}, std::bind_front(&GridPart::owns, &part), add_element);
  return {context, runs};
}

}  // namespace miniapp::dft
