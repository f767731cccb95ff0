#pragma once

#include "miniapp/gauge_lattice.hpp"

namespace miniapp::gauge {

/// The grid cuts a lattice into a domain for each rank. Ranks that are left over own nothing.
class RankGrid {
 public:
  RankGrid(const GaugeLattice& lattice, int ranks);

  /// Each axis has this many domains.
  const Coordinates& domains() const { return m_domains; }
  Domain domain(int rank) const;
  /// The result is the rank that is `step` domains further along an axis, round the lattice.
  int neighbour(int rank, int axis, int step) const;

 private:
  Coordinates place_of(int rank) const;

  Coordinates m_extents;
  Coordinates m_domains{1, 1, 1, 1};
};

}  // namespace miniapp::gauge
