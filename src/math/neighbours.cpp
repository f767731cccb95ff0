#include "math/neighbours.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/host_loops.hpp"
#include "math/grid_blocks.hpp"

namespace miniapp {

NeighbourSearch::NeighbourSearch(const Structure& structure, const Reach& reach)
    : m_structure(structure),
      m_reaches(structure.species.size(), std::vector<double>(structure.species.size())),
      m_corners(structure.atoms.size()),
      m_within_bin(structure.atoms.size()) {
  std::set<int> present;
  for (const Atom& atom : structure.atoms) present.insert(atom.species);
  double longest = 0;
  for (const int first : present) {
    for (const int second : present)
      longest = std::max(longest, m_reaches[first][second] = reach(first, second));
  }

  // Bins are about half a reach thick, and there are not many more of them than atoms.
  constexpr double most_bins_along_an_axis = 1024;
  const auto count = static_cast<int>(structure.atoms.size());
  const double thickness = std::max(longest / 2, std::cbrt(volume(structure.cell) / std::max(count, 1)));
  const Cell inverse = dual(structure.cell);
  for (int a = 0; a < 3; ++a)
    m_bins[a] =
        static_cast<int>(std::clamp(1 / (norm(inverse[a]) * thickness), 1.0, most_bins_along_an_axis));
  m_steps = grid_steps(structure.cell, m_bins);

  m_members.resize(point_count(m_bins));
  const Cell dual_steps = dual(m_steps);
  for (int atom = 0; atom < count; ++atom) {
    const Vector3 place = project(dual_steps, structure.atoms[atom].position);
    GridShape bin{};
    for (int a = 0; a < 3; ++a) {
      m_within_bin[atom][a] = place[a] - std::floor(place[a]);
      m_corners[atom][a] = bin[a] = wrap(static_cast<int>(std::floor(place[a])), m_bins[a]);
    }
    m_members[point_index(m_bins, bin[0], bin[1], bin[2])].push_back(atom);
  }
}

std::vector<Neighbour> NeighbourSearch::around(int atom, int first) const {
  const std::vector<double>& reaches = m_reaches[m_structure.atoms[atom].species];
  const Vector3& own_corner = m_corners[atom];
  const Vector3 half{0.5, 0.5, 0.5};  // A bin stretches from its corner to the next.
  std::vector<Neighbour> found;
  const auto search_bin = [&](std::int64_t bin, const auto& spans) {
    const Vector3 corner = corner_of(spans) - own_corner;
    for (const int other : m_members[bin]) {
      if (other < first) continue;
      const Vector3 d = combine(corner + (m_within_bin[other] - m_within_bin[atom]), m_steps);
      if (norm(d) < reaches[m_structure.atoms[other].species]) found.push_back({atom, other, d});
    }
  };
  GridBlocks{m_bins}.for_each_near(own_corner + m_within_bin[atom] - half,
                                   reach_in_steps(dual(m_steps), std::ranges::max(reaches)) + half,
                                   search_bin);
  // An atom's images keep the order in which they were found. Clang warns about GCC 12's std::stable_sort.
  std::vector<std::size_t> order(found.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t n) { return std::pair(found[n].to, n); });
  std::vector<Neighbour> sorted(found.size());
  std::ranges::transform(order, sorted.begin(), [&](std::size_t n) { return found[n]; });
  return sorted;
}

std::vector<Neighbour> find_neighbours(const Structure& structure, const NeighbourSearch::Reach& reach) {
  return find_neighbours(structure, reach, [](int) { return true; });
}

std::vector<Neighbour> find_neighbours(const Structure& structure, const NeighbourSearch::Reach& reach,
                                       const std::function<bool(int)>& wanted) {
  const NeighbourSearch search(structure, reach);
  std::vector<std::vector<Neighbour>> lists(structure.atoms.size());
  const auto list_some = [&](Range some) {
    for (auto atom = static_cast<int>(some.begin); atom < some.end; ++atom) {
      if (wanted(atom)) lists[atom] = search.around(atom);
    }
  };
  for_ranges(std::ssize(lists), list_some, atoms_per_search_task);
  std::vector<Neighbour> all;
  for (const auto& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

}  // namespace miniapp
