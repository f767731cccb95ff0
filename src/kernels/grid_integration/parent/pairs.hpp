#pragma once

// As in ABACUS, each pair of images that reach a tile is a small matrix product of its own. A CPU and a GPU
// each have a file of these products.

#include "kernels/grid_integration/detail/tiles.hpp"

namespace miniapp::grid::parent {

constexpr int tile_side = 4;
constexpr int tile_points = tile_side * tile_side * tile_side;
constexpr int block_threads = 64;

/// A Pair is two images that reach one tile, in order, with their block of a matrix.
struct Pair {
  /// With `upper`, a pair whose atoms are out of order has no block.
  KOKKOS_FUNCTION Pair(const Tiles& tiles, const Tile& tile, int first, int second, bool upper)
      : a(tiles.atoms[tile.first_atom + first]),
        b(tiles.atoms[tile.first_atom + second]),
        own(tiles.multi_k ? first == second : a.atom == b.atom),
        transposed(!own && first > second),
        block(upper && transposed
                  ? -1
                  : tiles.block(tile, Kokkos::min(first, second), Kokkos::max(first, second))),
        factor(upper && !own ? 2 : 1) {}

  const TileAtom& a;
  const TileAtom& b;
  bool own;            ///< If it is set, the block is on the diagonal, and is stored whole.
  bool transposed;     ///< If it is set, the block's rows are b's orbitals.
  std::int64_t block;  ///< It is -1 if there is none.
  int factor;          ///< The pair stands for this many orders.
};

// Arrays are laid out as a batch's orbitals.

/// Each block(i, j) gains the sum over points of left(point, i) right(point, j).
template <class Real>
void integrate_pairs(const ExecutionSpace& space, const Tiles& tiles, const Batch<Real>& batch,
                     const Real* left, const Real* right, double* matrix);

/// Each out(point, j) gains the sum over i of in(point, i) block(i, j). With `upper`, a pair off the
/// diagonal is taken once, and doubled.
template <class Real>
void multiply_pairs(const ExecutionSpace& space, const Tiles& tiles, const Batch<Real>& batch, const Real* in,
                    const double* matrix, Real* out, bool upper);

// A file of products ends with this, inside the namespace.
// NOLINTBEGIN(bugprone-macro-parentheses): Real is a type
#define MINIAPP_INSTANTIATE_PAIRS(Real)                                                               \
  template void integrate_pairs(const ExecutionSpace&, const Tiles&, const Batch<Real>&, const Real*, \
                                const Real*, double*);                                                \
  template void multiply_pairs(const ExecutionSpace&, const Tiles&, const Batch<Real>&, const Real*,  \
                               const double*, Real*, bool);
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace miniapp::grid::parent
