#include "miniapp/plane_waves.hpp"

#include <limits>

#include "core/arithmetic.hpp"
#include "math/lattice.hpp"
#include "math/sphere_reach.hpp"

namespace miniapp {

Vector3 sphere_reach(const Cell& cell, GridShape grid, double cutoff, Vector3 k) {
  constexpr int largest_k = 1000;  // reciprocal lattice vectors
  validate(cell);
  validate(grid);
  require(cutoff > 0 && std::isfinite(cutoff), "the cutoff is ", cutoff, ", not positive");
  require(norm(k) < largest_k, "the k-point must be finite, and is given in reciprocal lattice vectors");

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
  return reach;
}

PlaneWaves::PlaneWaves(const Cell& cell, GridShape grid, double cutoff, Vector3 k)
    : m_cell(cell), m_grid(grid), m_k(k) {
  const Vector3 reach = sphere_reach(cell, grid, cutoff, k);
  for (int a = 0; a < 3; ++a) m_reciprocal[a] = 2 * pi * dual(cell)[a];

  const auto first = [&](int a) { return static_cast<int>(std::ceil(-k[a] - reach[a])); };
  const auto last = [&](int a) { return static_cast<int>(std::floor(-k[a] + reach[a])); };
  for (Miller g{first(0)}; g[0] <= last(0); ++g[0]) {
    for (g[1] = first(1); g[1] <= last(1); ++g[1]) {
      for (g[2] = first(2); g[2] <= last(2); ++g[2]) {
        if (const Vector3 q = wave_vector(g); dot(q, q) <= 2 * cutoff) m_miller.push_back(g);
      }
    }
  }
  require(!m_miller.empty(), "no plane wave lies within a cutoff of ", cutoff, " Ha at this k-point");
}

PlaneWaves PlaneWaves::gamma(const Cell& cell, GridShape grid, double cutoff) {
  PlaneWaves waves(cell, grid, cutoff);
  waves.m_real = true;
  std::erase_if(waves.m_miller, [](const Miller& g) { return Miller{g[2], g[1], g[0]} < Miller{}; });
  return waves;
}

Vector3 PlaneWaves::wave_vector(const Miller& g) const {
  return combine(Vector3{g[0] + m_k[0], g[1] + m_k[1], g[2] + m_k[2]}, m_reciprocal);
}

}  // namespace miniapp
