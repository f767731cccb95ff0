#pragma once

#include <cstdint>
#include <vector>

#include "miniapp/structure.hpp"

namespace miniapp {

/// The layout says where the elements of a symmetric, block-sparse matrix over orbitals lie in a flat array.
///
/// There is one row-major block for each pair of atoms I <= J whose orbitals overlap in any periodic image.
/// Blocks are in order of I, then J. Those with I = J are stored whole. Orbitals are numbered atom by atom.
struct PairLayout {
  PairLayout() = default;
  explicit PairLayout(const Structure& structure);

  std::vector<std::int64_t> first_orbital{0};  ///< Each atom has an entry, and the orbital count follows.
  std::vector<std::int64_t> first_pair{0};     ///< Each atom I has an entry, and the pair count follows.
  std::vector<int> partner;                    ///< Each pair's entry is its atom J.
  std::vector<std::int64_t> offset{0};         ///< Each pair has an entry, and the element count follows.

  std::int64_t size() const { return offset.back(); }
  int orbitals(int atom) const { return static_cast<int>(first_orbital[atom + 1] - first_orbital[atom]); }

  /// The result is the offset of the block of atoms i <= j, or -1 if they do not overlap.
  std::int64_t find(int i, int j) const;
};

}  // namespace miniapp
