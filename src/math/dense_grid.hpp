#pragma once

#include <cstdint>

#include "miniapp/variant.hpp"

namespace miniapp {

/// The rows of a matrix, or its columns, are dealt to some parts in blocks. This is one part's share of them.
struct Cyclic {
  int block = 1, parts = 1;
  int part = 0;  ///< It is negative on a rank that has none.

  constexpr int owner(int index) const { return index / block % parts; }
  /// An index has this place among its owner's.
  constexpr int place(int index) const { return index / block / parts * block + index % block; }
  /// The result is the index's place, or -1 if it is another part's.
  constexpr int find(int index) const { return owner(index) == part ? place(index) : -1; }
  constexpr int index(int own) const { return (own / block * parts + part) * block + own % block; }
  /// The part has this many of the indices below `end`.
  constexpr int count(int end) const {
    if (part < 0) return 0;
    const int rounds = end / block / parts, rest = end - (rounds * parts + part) * block;
    return rounds * block + (rest < 0 ? 0 : (rest < block ? rest : block));
  }
};

/// Dense matrices are block-cyclic over a grid of the first ranks, which fill each of its rows in turn. It is
/// rank 0 alone if that is the faster, or if the build has no ScaLAPACK.
struct DenseGrid {
  /// The eigenproblems' orders lie in this range. Kokkos need not have started.
  DenseGrid(LaunchParameters& launch, int ranks, std::int64_t least_order, std::int64_t largest_order);

  int rows = 1, columns = 1;
  int block = 1;
  bool with_elpa = false;

  int size() const { return rows * columns; }
  Cyclic rows_of(int rank) const { return {block, rows, rank < size() ? rank / columns : -1}; }
  Cyclic columns_of(int rank) const { return {block, columns, rank < size() ? rank % columns : -1}; }
  /// The libraries count their workspaces in 32 bits, and so take no larger an eigenproblem.
  std::int64_t order_limit() const;
};

}  // namespace miniapp
