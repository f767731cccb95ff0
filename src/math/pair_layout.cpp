#include "miniapp/pair_layout.hpp"

#include <algorithm>

#include "core/host_loops.hpp"
#include "math/neighbours.hpp"
#include "math/structure.hpp"

namespace miniapp {

PairLayout::PairLayout(const Structure& structure) : first_pair{0}, offset{0} {
  validate(structure);
  first_orbital = first_orbitals(structure);
  const NeighbourSearch search(
      structure, [&](int a, int b) { return structure.species[a].cutoff() + structure.species[b].cutoff(); });
  const auto count = static_cast<int>(structure.atoms.size());
  std::vector<std::vector<int>> partners(count);
  const auto list_some = [&](Range some) {
    for (auto i = static_cast<int>(some.begin); i < some.end; ++i) {
      for (const Neighbour& image : search.around(i, i)) {
        if (partners[i].empty() || partners[i].back() != image.to) partners[i].push_back(image.to);
      }
    }
  };
  for_ranges(count, list_some, atoms_per_search_task);

  for (int i = 0; i < count; ++i) {
    for (const int j : partners[i]) {
      partner.push_back(j);
      offset.push_back(offset.back() + std::int64_t{orbitals(i)} * orbitals(j));
    }
    first_pair.push_back(std::ssize(partner));
  }
}

std::int64_t PairLayout::find(int i, int j) const {
  const auto end = partner.begin() + first_pair[i + 1];
  const auto found = std::lower_bound(partner.begin() + first_pair[i], end, j);
  return found != end && *found == j ? offset[found - partner.begin()] : -1;
}

}  // namespace miniapp
