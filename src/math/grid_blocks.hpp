#pragma once

// Every search for what lies near an atom, be it other atoms, tiles or grid points, walks these blocks.

#include <algorithm>
#include <limits>
#include <vector>

#include "core/arithmetic.hpp"
#include "math/lattice.hpp"

namespace miniapp {

/// A box of a periodic grid is cut into blocks of `shape` points. The last block along an axis may be short.
/// The box may wrap round the grid.
struct GridBlocks {
  static constexpr Range everywhere{0, std::numeric_limits<std::int64_t>::max()};

  GridShape grid;
  GridShape shape = {1, 1, 1};
  GridBox box = {{}, grid};

  GridShape counts() const {
    return {divide_up(box.extents[0], shape[0]), divide_up(box.extents[1], shape[1]),
            divide_up(box.extents[2], shape[2])};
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
        const auto home =
            static_cast<int>(((point - box.first[axis]) % grid[axis] + grid[axis]) % grid[axis]);
        if (home >= box.extents[axis]) {
          point += grid[axis] - home;
          continue;
        }
        const int block = home / shape[axis];
        const std::int64_t low = point - home % shape[axis];
        point = low + std::min(shape[axis], box.extents[axis] - block * shape[axis]);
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

/// The result is false only if no point of a block is within `radius` of `centre`. The test is exact in
/// rectangular cells.
inline bool may_reach(const Cell& steps, const std::array<GridBlocks::Span, 3>& spans, const Vector3& centre,
                      double radius) {
  Vector3 to_nearest{};
  for (int a = 0; a < 3; ++a) to_nearest[a] = std::clamp(centre[a], spans[a].low, spans[a].high) - centre[a];
  const Vector3 direction = combine(to_nearest, steps);
  if (dot(direction, direction) < radius * radius) return true;

  double gap = 0;  // It is measured along that direction, to the block's nearest corner.
  for (int a = 0; a < 3; ++a) {
    const double along = dot(direction, steps[a]);
    gap += along * ((along > 0 ? spans[a].low : spans[a].high) - centre[a]);
  }
  return gap < radius * norm(direction);
}

/// Evaluating an orbital is reckoned to cost as much as 100 products of two orbitals.
constexpr double work_at_a_point(double evaluated, double multiplied) {
  constexpr int evaluation_cost = 100;
  return evaluation_cost * evaluated + multiplied * multiplied;
}

/// The result says how far a sphere reaches along each axis, in the steps whose dual is given.
inline Vector3 reach_in_steps(const Cell& dual_steps, double radius) {
  return radius * Vector3{norm(dual_steps[0]), norm(dual_steps[1]), norm(dual_steps[2])};
}

/// These are the points of a box of a periodic grid, which may wrap round it.
struct GridPoints {
  GridShape grid;
  GridBox box = {{}, grid};

  std::int64_t size() const { return point_count(box.extents); }
  /// The result is the index in the whole grid of the point that has this index in the box.
  std::int64_t in_grid(std::int64_t index) const {
    if (box.first == GridShape{} && box.extents == grid) return index;
    GridShape at = point_at(box.extents, index);
    for (int a = 0; a < 3; ++a) at[a] = (at[a] + box.first[a]) % grid[a];
    return point_index(grid, at[0], at[1], at[2]);
  }
  /// The result is the point's index in the box, or -1 if it lies outside.
  std::int64_t find(GridShape point) const {
    for (int a = 0; a < 3; ++a) {
      point[a] = wrap(point[a] - box.first[a], grid[a]);
      if (point[a] >= box.extents[a]) return -1;
    }
    return point_index(box.extents, point[0], point[1], point[2]);
  }
};

/// The search calls visit(index in the box, displacement) for every periodic image of a point within `radius`
/// of `centre`. Points whose index is outside `wanted` are left out.
template <class Visit>
void for_each_point_near(const Cell& cell, const GridPoints& points, const Vector3& centre, double radius,
                         const Visit& visit, Range wanted = GridBlocks::everywhere) {
  const Cell steps = grid_steps(cell, points.grid);
  const Cell dual_steps = dual(steps);
  const Vector3 middle = project(dual_steps, centre);
  const auto visit_if_within = [&](std::int64_t index, const auto& spans) {
    const Vector3 d = combine(corner_of(spans) - middle, steps);
    if (dot(d, d) < radius * radius) visit(index, d);
  };
  GridBlocks{points.grid, {1, 1, 1}, points.box}.for_each_near(middle, reach_in_steps(dual_steps, radius),
                                                               visit_if_within, wanted);
}

}  // namespace miniapp
