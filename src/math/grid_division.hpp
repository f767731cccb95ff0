#pragma once

#include "miniapp/pair_layout.hpp"

namespace miniapp {

/// A grid is cut in two again and again, until each rank has a box. The boxes take about equal work to
/// integrate orbitals over, however unevenly the atoms fill the cell. With no atoms they are of equal size.
class GridDivision {
 public:
  GridDivision(const Structure& structure, GridShape grid, int ranks);

  GridShape grid() const { return m_grid; }
  const std::vector<GridBox>& boxes() const { return m_boxes; }
  int owner(const GridShape& point) const;

 private:
  class WorkMap;
  void divide(const WorkMap& work, const GridBox& box, int first_rank, int end_rank);

  GridShape m_grid;
  std::vector<GridBox> m_boxes;
  std::vector<int> m_cut_axes;  ///< Rank r's entry is the axis of the cut that parts it from rank r - 1.
};

/// A rank holds the block of each pair of atoms whose orbitals may overlap within its box. The block's owner
/// is the rank whose box has the middle of that overlap.
struct HeldPairs {
  HeldPairs(const Structure& structure, const GridDivision& division, int rank,
            Sampling sampling = Sampling::gamma);

  PairLayout layout;
  std::vector<int> owners;          ///< per pair
  std::vector<std::int64_t> names;  ///< They ascend, and all the ranks that hold a pair give it the same one.
};

}  // namespace miniapp
