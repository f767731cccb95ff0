#pragma once

#include <array>
#include <cstdint>

namespace miniapp {

using Vector3 = std::array<double, 3>;

/// A periodic cell has one lattice vector per row.
using Cell = std::array<Vector3, 3>;

/// A shape counts the grid points along each lattice vector. Point (i, j, k) lies at (i/n0) a0 + (j/n1) a1 +
/// (k/n2) a2, and a field holds it at index (i n1 + j) n2 + k.
using GridShape = std::array<int, 3>;

/// A box is the points of a grid from `first` on. A field on it is laid out as on a grid of its `extents`.
struct GridBox {
  GridShape first = {};
  GridShape extents = {};
};

/// A range holds the indices from `begin` up to, but not including, `end`.
struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  constexpr std::int64_t size() const { return end - begin; }
};

}  // namespace miniapp
