#pragma once

#include "math/neighbours.hpp"
#include "miniapp/pair_layout.hpp"

namespace miniapp {

/// The search finds the atoms whose orbitals overlap. It keeps a reference to the structure.
NeighbourSearch overlap_search(const Structure& structure);
/// The result lists, in order, the atoms J >= I that atom I overlaps.
std::vector<int> all_partners(int atom, const NeighbourSearch& overlapping);

/// Threads call this side by side, to choose from all of an atom's partners.
using PartnersOf = std::function<std::vector<int>(int atom, const NeighbourSearch& overlapping)>;
PairLayout layout_of_pairs(const Structure& structure, const PartnersOf& partners_of);

inline std::int64_t atom_count(const PairLayout& layout) { return std::ssize(layout.first_pair) - 1; }

/// The loop calls visit(offset, i, j, multiplicity) for each stored element in the rows of `atoms`. The
/// multiplicity is the number of elements of the symmetric matrix that it stands for. Only the pairs that
/// are wanted(pair) are visited.
template <class Wanted, class Visit>
void for_each_element(const PairLayout& layout, Range atoms, const Wanted& wanted, const Visit& visit) {
  for (auto a = atoms.begin; a < atoms.end; ++a) {
    for (std::int64_t pair = layout.first_pair[a]; pair < layout.first_pair[a + 1]; ++pair) {
      if (!wanted(pair)) continue;
      const int b = layout.partner[pair];
      std::int64_t offset = layout.offset[pair];
      for (auto i = layout.first_orbital[a]; i < layout.first_orbital[a + 1]; ++i) {
        for (auto j = layout.first_orbital[b]; j < layout.first_orbital[b + 1]; ++j)
          visit(offset++, i, j, a == b ? 1 : 2);
      }
    }
  }
}

template <class Visit>
void for_each_element(const PairLayout& layout, Range atoms, const Visit& visit) {
  for_each_element(layout, atoms, [](std::int64_t) { return true; }, visit);
}

}  // namespace miniapp
