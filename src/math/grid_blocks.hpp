#pragma once

#include <vector>

#include "core/arithmetic.hpp"
#include "math/lattice.hpp"

namespace miniapp::grid {

/// A periodic grid cut into boxes of `shape` points. The last box along an axis may be short.
struct Boxes {
  GridShape grid;
  GridShape shape;

  GridShape counts() const {
    return {divide_up(grid[0], shape[0]), divide_up(grid[1], shape[1]), divide_up(grid[2], shape[2])};
  }

  /// Along one axis, a periodic image of a box: its first and last point, counted on from the home cell.
  struct Span {
    int box;
    double low, high;
  };

  /// Calls visit(box index, spans) for each periodic image of each box that has a point within `reach` of
  /// `centre` along every axis. Both are in grid steps. Boxes outside `wanted` are left out.
  template <class Visit>
  void for_each_near(const Vector3& centre, const Vector3& reach, const Visit& visit,
                     Range wanted = {0, INT64_MAX}) const {
    const GridShape boxes = counts();
    std::array<std::vector<Span>, 3> spans;
    for (int axis = 0; axis < 3; ++axis) {
      const auto last = static_cast<std::int64_t>(std::floor(centre[axis] + reach[axis]));
      for (auto point = static_cast<std::int64_t>(std::ceil(centre[axis] - reach[axis])); point <= last;) {
        const auto home = static_cast<int>((point % grid[axis] + grid[axis]) % grid[axis]);
        const int box = home / shape[axis];
        const std::int64_t low = point - home % shape[axis];
        point = low + std::min(shape[axis], grid[axis] - box * shape[axis]);
        if (axis > 0 ||
            (point_index(boxes, box, 0, 0) < wanted.end && point_index(boxes, box + 1, 0, 0) > wanted.begin))
          spans[axis].push_back({box, static_cast<double>(low), static_cast<double>(point - 1)});
      }
      if (spans[axis].empty()) return;
    }
    for (const Span& a : spans[0]) {
      for (const Span& b : spans[1]) {
        for (const Span& c : spans[2]) {
          const std::int64_t index = point_index(boxes, a.box, b.box, c.box);
          if (index >= wanted.begin && index < wanted.end) visit(index, std::array{a, b, c});
        }
      }
    }
  }
};

/// How far a sphere reaches along each axis, in steps whose dual is given.
inline Vector3 reach_in_steps(const Cell& dual_steps, double radius) {
  return radius * Vector3{norm(dual_steps[0]), norm(dual_steps[1]), norm(dual_steps[2])};
}

}  // namespace miniapp::grid
