#pragma once

#include <cstdint>
#include <vector>

#include "miniapp/structure.hpp"

namespace miniapp {

/// At the Gamma point an orbital is the sum of its periodic images. With several k-points each image is an
/// orbital of its own, and the phases are the caller's: H(k) is the sum over R of exp(i k.R) H(R).
enum class Sampling { gamma, multi_k };

/// The layout says where the elements of a symmetric, block-sparse matrix over orbitals lie in a flat array.
///
/// There is one row-major block for each pair of atoms I <= J whose orbitals overlap in any periodic image.
/// Blocks are in order of I, then J. Those with I = J are stored whole. Orbitals are numbered atom by atom.
///
/// With `multi_k` there is a block (I, J, R) for each image of J that overlaps I, in order of I, J and R.
/// That image lies R lattice vectors from J's position. Block (J, I, -R) is the transpose, so for I = J only
/// those R are stored whose first non-zero component is positive, and R = 0, which is stored whole.
struct PairLayout {
  PairLayout() = default;
  explicit PairLayout(const Structure& structure);
  PairLayout(const Structure& structure, Sampling wanted);

  std::vector<std::int64_t> first_orbital{0};  ///< Each atom has an entry, and the orbital count follows.
  std::vector<std::int64_t> first_pair{0};     ///< Each atom I has an entry, and the pair count follows.
  std::vector<int> partner;                    ///< Each pair's entry is its atom J.
  std::vector<std::int64_t> offset{0};         ///< Each pair has an entry, and the element count follows.
  std::vector<GridShape> lattice_vector;  ///< Each pair's entry is its R, which is zero at the Gamma point.
  Sampling sampling = Sampling::gamma;

  std::int64_t size() const { return offset.back(); }
  int orbitals(int atom) const { return static_cast<int>(first_orbital[atom + 1] - first_orbital[atom]); }

  /// The result is the offset of the block of atoms i <= j, or -1 if they do not overlap.
  std::int64_t find(int i, int j) const;
  /// With `multi_k`, this finds block (i, j, R), and `find` takes R = 0. At the Gamma point R is ignored.
  std::int64_t find_image(int i, int j, GridShape r) const;
};

}  // namespace miniapp
