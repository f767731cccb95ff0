#pragma once

#include "comm/collectives.hpp"
#include "dft/sphere.hpp"

namespace miniapp::dft {

/// A rank holds its even share of the planes of every field, across the grid's first axis. It may have none.
struct Slab {
  Context context;
  GridShape grid;

  const ExecutionSpace& space() const { return context.space; }
  Range planes() const { return context.communicator.share(grid[0]); }
  std::int64_t plane_points() const { return std::int64_t{grid[1]} * grid[2]; }
  std::int64_t points() const { return planes().size() * plane_points(); }
  double all_points() const { return static_cast<double>(point_count(grid)); }
};

double dot_product(const ExecutionSpace& space, const View<double*>& a, const View<double*>& b);

/// The result is the integral of a times b over the rank's planes.
inline double own_integral(const Slab& slab, const Cell& cell, const Field& a, const Field& b) {
  return dot_product(slab.space(), a, b) * volume(cell) / slab.all_points();
}

/// All ranks find the integral over the cell together.
inline double integral(const Slab& slab, const Cell& cell, const Field& a, const Field& b) {
  return total_of_ranks(slab.context, own_integral(slab, cell, a, b));
}

}  // namespace miniapp::dft
