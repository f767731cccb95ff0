#include "workloads/electronic/counts.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/host_loops.hpp"
#include "math/grid_blocks.hpp"

namespace miniapp::workloads {

namespace {

/// A census counts the orbitals at each point of a cell. By symmetry, these are the orbitals of the cell's
/// own atoms at all the replicas of that point.
class OrbitalCensus {
 public:
  OrbitalCensus(const Structure& structure, GridShape grid, GridShape replicas, Sampling sampling)
      : m_structure(structure), m_grid(grid), m_replicas(replicas), m_sampling(sampling) {
    double cutoff = 0;
    for (const Species& species : structure.species) cutoff = std::max(cutoff, species.cutoff());
    const Vector3 reach = reach_in_steps(dual(structure.cell), cutoff);
    for (int a = 0; a < 3; ++a) {
      // Once no orbital meets its own image, more replicas change nothing.
      m_replicas[a] = static_cast<int>(std::min<double>(replicas[a], std::floor(2 * reach[a]) + 1));
      m_whole_grid[a] = m_replicas[a] * grid[a];
      m_whole_cell[a] = m_replicas[a] * structure.cell[a];
    }
  }

  /// The result is the number of orbital products in one plane across the first axis.
  double products_in(int plane) const {
    const std::int64_t area = std::int64_t{m_whole_grid[1]} * m_whole_grid[2];
    std::vector<int> orbitals(area), last_atom(area);
    for (int replica = 0; replica < m_replicas[0]; ++replica) {
      const std::int64_t first = (plane + std::int64_t{replica} * m_grid[0]) * area;
      std::ranges::fill(last_atom, -1);
      for (int atom = 0; atom < std::ssize(m_structure.atoms); ++atom) {
        const Species& species = m_structure.species[m_structure.atoms[atom].species];
        const int count = species.orbitals();
        const auto reach_point = [&](std::int64_t point, const Vector3&) {
          if (std::exchange(last_atom[point - first], atom) != atom || m_sampling == Sampling::multi_k)
            orbitals[point - first] += count;
        };
        for_each_point_near(m_whole_cell, {m_whole_grid}, m_structure.atoms[atom].position, species.cutoff(),
                            reach_point, {first, first + area});
      }
    }

    std::vector<double> folded(std::int64_t{m_grid[1]} * m_grid[2]);
    for (std::int64_t point = 0; point < area; ++point) {
      const GridShape at = point_at(m_whole_grid, point);
      folded[point_index(m_grid, 0, at[1] % m_grid[1], at[2] % m_grid[2])] += orbitals[point];
    }
    double products = 0;
    for (const double n : folded) products += n * (n + 1) / 2;
    return products;
  }

 private:
  const Structure& m_structure;
  GridShape m_grid, m_replicas, m_whole_grid{};
  Sampling m_sampling;
  Cell m_whole_cell{};
};

}  // namespace

double orbital_products(const Structure& structure, GridShape grid, GridShape replicas, Transport* ranks,
                        Sampling sampling) {
  const OrbitalCensus census(structure, grid, replicas, sampling);
  const auto in_planes = [&](Range planes) {
    double products = 0;
    for (auto plane = planes.begin; plane < planes.end; ++plane) {
      if (!ranks || plane % ranks->size() == ranks->rank())
        products += census.products_in(static_cast<int>(plane));
    }
    return products;
  };
  return static_cast<double>(point_count(replicas)) *
         total_of_ranks(ranks, reduce_ranges(grid[0], 0.0, in_planes, std::plus(), 1));
}

double pruned_transform_flops(const PlaneWaves& waves) {
  // A stick is a line along axis 0. For each Miller index along axis 1, these are its sticks' least and
  // greatest index along axis 2.
  std::map<int, std::pair<int, int>> rows;
  const auto include = [&](int j, int k) {
    auto& [least, greatest] = rows.try_emplace(j, k, k).first->second;
    least = std::min(least, k);
    greatest = std::max(greatest, k);
  };
  for (const PlaneWaves::Stick& stick : waves.sticks()) {
    include(stick.g1, stick.g2);
    if (waves.real()) include(-stick.g1, -stick.g2);
  }
  double sticks = 0;
  for (const auto& [j, ends] : rows) sticks += ends.second - ends.first + 1;
  const double row_count = rows.rbegin()->first - rows.begin()->first + 1;

  constexpr double complex_flops = 5;  // A complex FFT of length n counts 5 n log2 n.
  const auto [n0, n1, n2] = waves.grid();
  return (waves.real() ? complex_flops / 2 : complex_flops) * n0 *
         (sticks * std::log2(n0) + row_count * n2 * std::log2(n2) + 1.0 * n1 * n2 * std::log2(n1));
}

}  // namespace miniapp::workloads
