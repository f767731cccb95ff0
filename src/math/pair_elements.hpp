#pragma once

#include "math/neighbours.hpp"
#include "miniapp/pair_layout.hpp"

namespace miniapp {

/// The search finds the atoms whose orbitals overlap. It keeps a reference to the structure.
NeighbourSearch overlap_search(const Structure& structure);

/// An overlap of atom I with an image of atom J >= I belongs to the block (I, J, R).
struct Overlap {
  Neighbour image;
  GridShape lattice_vector;
  bool first_of_block;  ///< At the Gamma point, one block has all the images.
};

/// The result lists an atom's overlaps in the order of its blocks.
std::vector<Overlap> overlaps_of(int atom, const Structure& structure, const NeighbourSearch& overlapping,
                                 Sampling sampling);

/// Threads call this side by side, to keep one of an atom's overlaps for each block that is wanted.
using ChooseBlocks = std::function<void(int atom, std::vector<Overlap>& overlaps)>;
/// Only the atoms that are wanted(atom) have rows of blocks.
PairLayout layout_of_pairs(const Structure& structure, Sampling sampling,
                           const std::function<bool(int)>& wanted, const ChooseBlocks& choose);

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
      const int multiplicity = a == b && layout.lattice_vector[pair] == GridShape{} ? 1 : 2;
      std::int64_t offset = layout.offset[pair];
      for (auto i = layout.first_orbital[a]; i < layout.first_orbital[a + 1]; ++i) {
        for (auto j = layout.first_orbital[b]; j < layout.first_orbital[b + 1]; ++j)
          visit(offset++, i, j, multiplicity);
      }
    }
  }
}

template <class Visit>
void for_each_element(const PairLayout& layout, Range atoms, const Visit& visit) {
  for_each_element(layout, atoms, [](std::int64_t) { return true; }, visit);
}

}  // namespace miniapp
