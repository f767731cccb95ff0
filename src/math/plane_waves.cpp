#include "miniapp/plane_waves.hpp"

#include <algorithm>
#include <limits>

#include "core/arithmetic.hpp"
#include "math/lattice.hpp"
#include "math/sphere_reach.hpp"

namespace miniapp {

namespace {

using Miller = PlaneWaves::Miller;

Cell reciprocal_of(const Cell& cell) {
  const Cell rows = dual(cell);
  return {2 * pi * rows[0], 2 * pi * rows[1], 2 * pi * rows[2]};
}

Vector3 wave_vector_of(const Miller& g, const Vector3& k, const Cell& reciprocal) {
  return combine(Vector3{g[0] + k[0], g[1] + k[1], g[2] + k[2]}, reciprocal);
}

/// The search calls found(G) for the plane waves in ascending order, until that returns true. The result says
/// whether it did.
template <class Found>
bool search_sphere(const Cell& cell, double cutoff, const Vector3& k, const Vector3& reach,
                   const Found& found) {
  const Cell reciprocal = reciprocal_of(cell);
  const auto first = [&](int a) { return static_cast<int>(std::ceil(-k[a] - reach[a])); };
  const auto last = [&](int a) { return static_cast<int>(std::floor(-k[a] + reach[a])); };
  for (Miller g{first(0)}; g[0] <= last(0); ++g[0]) {
    for (g[1] = first(1); g[1] <= last(1); ++g[1]) {
      for (g[2] = first(2); g[2] <= last(2); ++g[2]) {
        if (const Vector3 q = wave_vector_of(g, k, reciprocal); dot(q, q) <= 2 * cutoff && found(g))
          return true;
      }
    }
  }
  return false;
}

}  // namespace

Vector3 sphere_reach(const Cell& cell, GridShape grid, double cutoff, Vector3 k) {
  constexpr int largest_k = 1000;  // reciprocal lattice vectors
  validate(cell);
  validate(grid);
  require(cutoff > 0 && std::isfinite(cutoff), "the cutoff is ", cutoff, ", not positive");
  require(std::isfinite(k[0]) && std::isfinite(k[1]) && std::isfinite(k[2]), "the k-point must be finite");
  require(norm(k) < largest_k, "the k-point (", k[0], ", ", k[1], ", ", k[2], ") is not within ", largest_k,
          " reciprocal lattice vectors of the origin");

  Vector3 reach{};
  Vector3 needed{};
  for (int a = 0; a < 3; ++a) {
    reach[a] = std::sqrt(2 * cutoff) * norm(cell[a]) / (2 * pi);
    needed[a] = 2 * std::floor(2 * reach[a]) + 1;
  }
  require(grid[0] >= needed[0] && grid[1] >= needed[1] && grid[2] >= needed[2], "the grid ", grid[0], " x ",
          grid[1], " x ", grid[2], " is too small for a cutoff of ", cutoff, " Ha, which needs at least ",
          needed[0], " x ", needed[1], " x ", needed[2]);
  // The sphere's bounding box has sides of 2 reach.
  constexpr double most_box_points = std::numeric_limits<int>::max() / 2.0;
  require(8 * reach[0] * reach[1] * reach[2] < most_box_points, "a band would have over 2^29 plane waves");
  const auto any = [](const Miller&) { return true; };
  // The middle is searched first, because a large sphere's box has large empty corners.
  const Vector3 middle{std::min(reach[0], 1.0), std::min(reach[1], 1.0), std::min(reach[2], 1.0)};
  require(search_sphere(cell, cutoff, k, middle, any) || search_sphere(cell, cutoff, k, reach, any),
          "no plane wave lies within a cutoff of ", cutoff, " Ha at this k-point");
  return reach;
}

PlaneWaves::PlaneWaves(const Cell& cell, GridShape grid, double cutoff, Vector3 k)
    : m_cell(cell), m_reciprocal(reciprocal_of(cell)), m_grid(grid), m_k(k) {
  search_sphere(cell, cutoff, k, sphere_reach(cell, grid, cutoff, k), [&](const Miller& g) {
    m_miller.push_back(g);
    return false;
  });
}

PlaneWaves PlaneWaves::gamma(const Cell& cell, GridShape grid, double cutoff) {
  PlaneWaves waves(cell, grid, cutoff);
  waves.m_real = true;
  std::erase_if(waves.m_miller, [](const Miller& g) { return Miller{g[2], g[1], g[0]} < Miller{}; });
  return waves;
}

Vector3 PlaneWaves::wave_vector(const Miller& g) const { return wave_vector_of(g, m_k, m_reciprocal); }

}  // namespace miniapp
