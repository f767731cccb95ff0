#pragma once

#include <cmath>

#include "core/arithmetic.hpp"
#include "core/require.hpp"
#include "miniapp/geometry.hpp"

namespace miniapp {

constexpr Vector3 operator+(const Vector3& a, const Vector3& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}
constexpr Vector3 operator-(const Vector3& a, const Vector3& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
constexpr Vector3 operator*(double s, const Vector3& a) { return {s * a[0], s * a[1], s * a[2]}; }
constexpr double dot(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
constexpr Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
inline double norm(const Vector3& a) { return std::sqrt(dot(a, a)); }

/// The result is the sum of the rows, each times its coordinate.
template <class Number>
constexpr Vector3 combine(const std::array<Number, 3>& coordinates, const Cell& rows) {
  return coordinates[0] * rows[0] + coordinates[1] * rows[1] + coordinates[2] * rows[2];
}

/// The result holds each row's product with a vector. These are fractional coordinates if the rows are the
/// dual cell.
constexpr Vector3 project(const Cell& rows, const Vector3& a) {
  return {dot(rows[0], a), dot(rows[1], a), dot(rows[2], a)};
}

inline double volume(const Cell& cell) { return std::abs(dot(cell[0], cross(cell[1], cell[2]))); }

/// The dual's rows b have a_i . b_j = 1 if i = j, else 0. It is the reciprocal cell without its 2 pi.
constexpr Cell dual(const Cell& cell) {
  const double scale = 1 / dot(cell[0], cross(cell[1], cell[2]));
  return {scale * cross(cell[1], cell[2]), scale * cross(cell[2], cell[0]), scale * cross(cell[0], cell[1])};
}

/// The rows are the steps from a grid point to its three neighbours.
constexpr Cell grid_steps(const Cell& cell, const GridShape& grid) {
  return {1.0 / grid[0] * cell[0], 1.0 / grid[1] * cell[1], 1.0 / grid[2] * cell[2]};
}

constexpr std::int64_t point_count(const GridShape& grid) {
  return std::int64_t{grid[0]} * grid[1] * grid[2];
}

constexpr std::int64_t point_index(const GridShape& grid, int i, int j, int k) {
  return (std::int64_t{i} * grid[1] + j) * grid[2] + k;
}

constexpr std::array<int, 3> point_at(const GridShape& grid, std::int64_t index) {
  return {static_cast<int>(index / grid[2] / grid[1]), static_cast<int>(index / grid[2] % grid[1]),
          static_cast<int>(index % grid[2])};
}

inline void validate(const Cell& cell) {
  constexpr double least_relative_volume = 1e-6;
  require(volume(cell) > least_relative_volume * norm(cell[0]) * norm(cell[1]) * norm(cell[2]),
          "the cell is singular: its vectors must be finite and span a volume");
}

inline void validate(const GridShape& grid) {
  constexpr int longest = 1 << 20;
  for (const int points : grid) {
    require(points >= 1 && points <= longest, "a grid needs 1 to ", longest, " points a side, not ", points);
  }
}

}  // namespace miniapp
