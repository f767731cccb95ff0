#pragma once

#include "miniapp/gauge_lattice.hpp"

namespace miniapp::gauge {

/// Cuts a lattice into a box for each rank. Ranks that are left over own nothing.
class RankGrid {
 public:
  RankGrid(const GaugeLattice& lattice, int ranks);

  /// The number of boxes along each axis.
  const Coordinates& boxes() const { return m_boxes; }
  Domain domain(int rank) const;
  /// The rank that is `step` boxes further along an axis, round the lattice.
  int neighbour(int rank, int axis, int step) const;

 private:
  Coordinates place_of(int rank) const;

  Coordinates m_extents;
  Coordinates m_boxes{1, 1, 1, 1};
};

}  // namespace miniapp::gauge
