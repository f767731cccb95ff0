#pragma once

// Every search for what lies near an atom, be it other atoms, tiles or grid points, walks these blocks.

#include <limits>
#include <vector>

#include "core/arithmetic.hpp"
#include "math/lattice.hpp"

namespace miniapp {

/// A periodic grid is cut into blocks of `shape` points. The last block along an axis may be short.
struct GridBlocks {
  static constexpr Range everywhere{0, std::numeric_limits<std::int64_t>::max()};

  GridShape grid;
  GridShape shape = {1, 1, 1};

  GridShape counts() const {
    return {divide_up(grid[0], shape[0]), divide_up(grid[1], shape[1]), divide_up(grid[2], shape[2])};
  }

  /// A span is a block's periodic image along one axis. Its first and last points are counted from the home
  /// cell.
  struct Span {
    int block;
    double low, high;
  };

  /// The search calls visit(block index, spans) for each periodic image of each block that has a point within
  /// `reach` of `centre` along every axis. Both are in grid steps. Blocks outside `wanted` are left out.
  template <class Visit>
  void for_each_near(const Vector3& centre, const Vector3& reach, const Visit& visit,
                     Range wanted = everywhere) const {
    const GridShape blocks = counts();
    std::array<std::vector<Span>, 3> spans;
    for (int axis = 0; axis < 3; ++axis) {
      const auto last = static_cast<std::int64_t>(std::floor(centre[axis] + reach[axis]));
      for (auto point = static_cast<std::int64_t>(std::ceil(centre[axis] - reach[axis])); point <= last;) {
        const auto home = static_cast<int>((point % grid[axis] + grid[axis]) % grid[axis]);
        const int block = home / shape[axis];
        const std::int64_t low = point - home % shape[axis];
        point = low + std::min(shape[axis], grid[axis] - block * shape[axis]);
        if (axis > 0 || (point_index(blocks, block, 0, 0) < wanted.end &&
                         point_index(blocks, block + 1, 0, 0) > wanted.begin))
          spans[axis].push_back({block, static_cast<double>(low), static_cast<double>(point - 1)});
      }
      if (spans[axis].empty()) return;
    }
    for (const Span& a : spans[0]) {
      for (const Span& b : spans[1]) {
        for (const Span& c : spans[2]) {
          const std::int64_t index = point_index(blocks, a.block, b.block, c.block);
          if (index >= wanted.begin && index < wanted.end) visit(index, std::array{a, b, c});
        }
      }
    }
  }
};

/// The corner is the first point of a block's image, in grid steps from the home cell's origin.
constexpr Vector3 corner_of(const std::array<GridBlocks::Span, 3>& spans) {
  return {spans[0].low, spans[1].low, spans[2].low};
}

/// The result says how far a sphere reaches along each axis, in the steps whose dual is given.
inline Vector3 reach_in_steps(const Cell& dual_steps, double radius) {
  return radius * Vector3{norm(dual_steps[0]), norm(dual_steps[1]), norm(dual_steps[2])};
}

/// The search calls visit(index, displacement) for every periodic image of a grid point within `radius` of
/// `centre`. Points whose index is outside `wanted` are left out.
template <class Visit>
void for_each_point_near(const Cell& cell, const GridShape& grid, const Vector3& centre, double radius,
                         const Visit& visit, Range wanted = GridBlocks::everywhere) {
  const Cell steps = grid_steps(cell, grid);
  const Cell dual_steps = dual(steps);
  const Vector3 middle = project(dual_steps, centre);
  const auto visit_if_within = [&](std::int64_t index, const auto& spans) {
    const Vector3 d = combine(corner_of(spans) - middle, steps);
    if (dot(d, d) < radius * radius) visit(index, d);
  };
  GridBlocks{grid}.for_each_near(middle, reach_in_steps(dual_steps, radius), visit_if_within, wanted);
}

}  // namespace miniapp
