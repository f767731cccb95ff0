#include "miniapp/pair_layout.hpp"

#include <algorithm>

#include "core/host_loops.hpp"
#include "math/pair_elements.hpp"
#include "math/structure.hpp"

namespace miniapp {

NeighbourSearch overlap_search(const Structure& structure) {
  return {structure,
          [&](int a, int b) { return structure.species[a].cutoff() + structure.species[b].cutoff(); }};
}

std::vector<int> all_partners(int atom, const NeighbourSearch& overlapping) {
  std::vector<int> partners;
  for (const Neighbour& image : overlapping.around(atom, atom)) {
    if (partners.empty() || partners.back() != image.to) partners.push_back(image.to);
  }
  return partners;
}

PairLayout layout_of_pairs(const Structure& structure, const PartnersOf& partners_of) {
  validate(structure);
  const NeighbourSearch search = overlap_search(structure);
  const auto count = static_cast<int>(structure.atoms.size());
  std::vector<std::vector<int>> partners(count);
  const auto list_some = [&](Range some) {
    for (auto i = static_cast<int>(some.begin); i < some.end; ++i) partners[i] = partners_of(i, search);
  };
  for_ranges(count, list_some, atoms_per_search_task);

  PairLayout layout;
  layout.first_orbital = first_orbitals(structure);
  for (int i = 0; i < count; ++i) {
    for (const int j : partners[i]) {
      layout.partner.push_back(j);
      layout.offset.push_back(layout.size() + std::int64_t{layout.orbitals(i)} * layout.orbitals(j));
    }
    layout.first_pair.push_back(std::ssize(layout.partner));
  }
  return layout;
}

PairLayout::PairLayout(const Structure& structure) : PairLayout(layout_of_pairs(structure, all_partners)) {}

std::int64_t PairLayout::find(int i, int j) const {
  const auto end = partner.begin() + first_pair[i + 1];
  const auto found = std::lower_bound(partner.begin() + first_pair[i], end, j);
  return found != end && *found == j ? offset[found - partner.begin()] : -1;
}

}  // namespace miniapp
