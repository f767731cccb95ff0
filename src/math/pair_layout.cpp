#include "miniapp/pair_layout.hpp"

#include <algorithm>

#include "core/host_loops.hpp"
#include "math/lattice.hpp"
#include "math/pair_elements.hpp"
#include "math/structure.hpp"

namespace miniapp {

NeighbourSearch overlap_search(const Structure& structure) {
  return {structure,
          [&](int a, int b) { return structure.species[a].cutoff() + structure.species[b].cutoff(); }};
}

std::vector<Overlap> overlaps_of(int atom, const Structure& structure, const NeighbourSearch& overlapping,
                                 Sampling sampling) {
  const Cell inverse = dual(structure.cell);
  std::vector<Overlap> overlaps;
  for (const Neighbour& image : overlapping.around(atom, atom)) {
    if (sampling == Sampling::gamma) {
      overlaps.push_back({image, {}, overlaps.empty() || overlaps.back().image.to != image.to});
      continue;
    }
    const Vector3 apart = structure.atoms[image.to].position - structure.atoms[atom].position;
    GridShape r{};
    std::ranges::transform(project(inverse, image.displacement - apart), r.begin(),
                           [](double cells) { return static_cast<int>(std::lround(cells)); });
    if (image.to != atom || r >= GridShape{}) overlaps.push_back({image, r, true});
  }
  return overlaps;
}

PairLayout layout_of_pairs(const Structure& structure, Sampling sampling,
                           const std::function<bool(int)>& wanted, const ChooseBlocks& choose) {
  validate(structure);
  const NeighbourSearch search = overlap_search(structure);
  const auto count = static_cast<int>(structure.atoms.size());
  std::vector<std::vector<std::pair<int, GridShape>>> blocks(count);
  const auto list_some = [&](Range some) {
    for (auto i = static_cast<int>(some.begin); i < some.end; ++i) {
      if (!wanted(i)) continue;
      std::vector<Overlap> overlaps = overlaps_of(i, structure, search, sampling);
      choose(i, overlaps);
      for (const Overlap& overlap : overlaps)
        blocks[i].emplace_back(overlap.image.to, overlap.lattice_vector);
    }
  };
  for_ranges(count, list_some, atoms_per_search_task);

  PairLayout layout;
  layout.sampling = sampling;
  layout.first_orbital = first_orbitals(structure);
  for (int i = 0; i < count; ++i) {
    for (const auto& [j, r] : blocks[i]) {
      layout.partner.push_back(j);
      layout.lattice_vector.push_back(r);
      layout.offset.push_back(layout.size() + std::int64_t{layout.orbitals(i)} * layout.orbitals(j));
    }
    layout.first_pair.push_back(std::ssize(layout.partner));
  }
  return layout;
}

PairLayout::PairLayout(const Structure& structure) : PairLayout(structure, Sampling::gamma) {}

PairLayout::PairLayout(const Structure& structure, Sampling wanted)
    : PairLayout(layout_of_pairs(
          structure, wanted, [](int) { return true; },
          [](int, std::vector<Overlap>& overlaps) {
            std::erase_if(overlaps, [](const Overlap& overlap) { return !overlap.first_of_block; });
          })) {}

std::int64_t PairLayout::find(int i, int j) const { return find_image(i, j, {}); }

std::int64_t PairLayout::find_image(int i, int j, GridShape r) const {
  const auto end = partner.begin() + first_pair[i + 1];
  for (auto found = std::lower_bound(partner.begin() + first_pair[i], end, j); found != end && *found == j;
       ++found) {
    const auto pair = found - partner.begin();
    if (sampling == Sampling::gamma || lattice_vector[pair] == r) return offset[pair];
  }
  return -1;
}

}  // namespace miniapp
