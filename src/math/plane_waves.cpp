#include "miniapp/plane_waves.hpp"

#include <algorithm>
#include <limits>

#include "core/arithmetic.hpp"
#include "math/lattice.hpp"
#include "math/sphere_reach.hpp"

namespace miniapp {

namespace {

using Miller = PlaneWaves::Miller;
using Stick = PlaneWaves::Stick;

Cell reciprocal_of(const Cell& cell) {
  const Cell rows = dual(cell);
  return {2 * pi * rows[0], 2 * pi * rows[1], 2 * pi * rows[2]};
}

Vector3 wave_vector_of(const Miller& g, const Vector3& k, const Cell& reciprocal) {
  return combine(Vector3{g[0] + k[0], g[1] + k[1], g[2] + k[2]}, reciprocal);
}

/// The result lists the sphere's sticks in ascending order. `reach` bounds it along each axis.
std::vector<Stick> list_sticks(const Cell& cell, double cutoff, const Vector3& k, const Vector3& reach) {
  const Cell reciprocal = reciprocal_of(cell);
  const auto least = [&](int a) { return static_cast<int>(std::ceil(-k[a] - reach[a])); };
  const auto most = [&](int a) { return static_cast<int>(std::floor(-k[a] + reach[a])); };
  const double step_squared = dot(reciprocal[0], reciprocal[0]);
  std::vector<Stick> sticks;
  for (int g1 = least(1); g1 <= most(1); ++g1) {
    for (int g2 = least(2); g2 <= most(2); ++g2) {
      const auto excess = [&](int g0) {
        const Vector3 q = wave_vector_of({g0, g1, g2}, k, reciprocal);
        return dot(q, q) - 2 * cutoff;
      };
      // The line's crossings are a guess, which the test that defines the sphere then trims.
      const double middle = -dot(wave_vector_of({0, g1, g2}, k, reciprocal), reciprocal[0]) / step_squared;
      const double half = std::sqrt(std::max(0.0, middle * middle - excess(0) / step_squared)) + 1;
      const auto within = [&](double g0) {
        return static_cast<int>(std::clamp<double>(g0, least(0) - 1, most(0) + 1));
      };
      Stick stick{g1, g2, std::max(least(0), within(std::floor(middle - half))),
                  std::min(most(0), within(std::ceil(middle + half)))};
      while (stick.first <= stick.last && excess(stick.first) > 0) ++stick.first;
      while (stick.first <= stick.last && excess(stick.last) > 0) --stick.last;
      if (stick.first <= stick.last) sticks.push_back(stick);
    }
  }
  return sticks;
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
  // The middle is searched first, because a large sphere's box has large empty corners.
  const Vector3 middle{std::min(reach[0], 1.0), std::min(reach[1], 1.0), std::min(reach[2], 1.0)};
  require(!list_sticks(cell, cutoff, k, middle).empty() || !list_sticks(cell, cutoff, k, reach).empty(),
          "no plane wave lies within a cutoff of ", cutoff, " Ha at this k-point");
  return reach;
}

PlaneWaves::PlaneWaves(const Cell& cell, GridShape grid, double cutoff, Vector3 k, Share share, bool real)
    : m_cell(cell),
      m_reciprocal(reciprocal_of(cell)),
      m_grid(grid),
      m_k(k),
      m_real(real),
      m_share(share),
      m_sticks(list_sticks(cell, cutoff, k, sphere_reach(cell, grid, cutoff, k))) {
  require(share.rank >= 0 && share.rank < share.ranks, "there is no rank ", share.rank, " among ",
          share.ranks);
  if (real) {
    std::erase_if(m_sticks,
                  [](const Stick& stick) { return std::pair(stick.g2, stick.g1) < std::pair(0, 0); });
    std::ranges::find_if(m_sticks, [](const Stick& stick) { return stick.g1 == 0 && stick.g2 == 0; })->first =
        0;
  }
  const int last = std::ranges::max(m_sticks, {}, &Stick::last).last;
  for (int g0 = std::ranges::min(m_sticks, {}, &Stick::first).first; g0 <= last; ++g0) {
    for (std::size_t n = share.rank; n < m_sticks.size(); n += share.ranks) {
      const Stick& stick = m_sticks[n];
      if (g0 >= stick.first && g0 <= stick.last) m_miller.push_back({g0, stick.g1, stick.g2});
    }
  }
}

PlaneWaves::PlaneWaves(const Cell& cell, GridShape grid, double cutoff, Vector3 k)
    : PlaneWaves(cell, grid, cutoff, k, {0, 1}) {}

PlaneWaves::PlaneWaves(const Cell& cell, GridShape grid, double cutoff, Vector3 k, Share share)
    : PlaneWaves(cell, grid, cutoff, k, share, false) {}

PlaneWaves PlaneWaves::gamma(const Cell& cell, GridShape grid, double cutoff) {
  return gamma(cell, grid, cutoff, {0, 1});
}

PlaneWaves PlaneWaves::gamma(const Cell& cell, GridShape grid, double cutoff, Share share) {
  return {cell, grid, cutoff, {}, share, true};
}

Vector3 PlaneWaves::wave_vector(const Miller& g) const { return wave_vector_of(g, m_k, m_reciprocal); }

}  // namespace miniapp
