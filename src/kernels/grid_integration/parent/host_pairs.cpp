// On a CPU a thread takes a tile, and calls BLAS for each pair, on the span of points that both images reach.

#include <bit>
#include <mutex>

#include "backends/host/small_product.hpp"
#include "kernels/grid_integration/parent/pairs.hpp"

namespace miniapp::grid::parent {

namespace {

/// Bit n of the result says whether an image reaches point n of its tile.
std::uint64_t points_reached(const Tiles& tiles, const TileAtom& image) {
  static_assert(tile_points == std::numeric_limits<std::uint64_t>::digits);
  std::uint64_t reached = 0;
  for (int point = 0; point < tile_points; ++point)
    reached |= static_cast<std::uint64_t>(tiles.reaches(image, point)) << point;
  return reached;
}

/// Both images' orbitals start at these offsets, at the first of `points` points that lie `stride` apart.
struct Span {
  std::int64_t a, b;
  int points, stride;
};

/// The threads call product(pair, span, room), where the thread's own `room` holds one block.
template <class Real, class Product>
void for_each_pair(const std::string& label, const ExecutionSpace& space, const Tiles& tiles,
                   const Batch<Real>& batch, bool upper, const Product& product) {
  Kokkos::parallel_for(label, RangePolicy(space, 0, batch.tile_count), [&](std::int64_t t) {
    const Tile& tile = tiles.tiles[batch.first_tile + t];
    std::vector<std::uint64_t> reached(tile.atoms);
    for (int v = 0; v < tile.atoms; ++v) reached[v] = points_reached(tiles, tiles.atoms[tile.first_atom + v]);
    std::vector<Real> room;
    for (int first = 0; first < tile.atoms; ++first) {
      for (int second = 0; second < tile.atoms; ++second) {
        const Pair pair(tiles, tile, first, second, upper);
        const std::uint64_t both = reached[first] & reached[second];
        if (pair.block < 0 || both == 0) continue;
        const int before = std::countr_zero(both);
        const std::int64_t start = batch.start(tiles, tile) + place<1>(tile, 0, before);
        room.resize(std::size_t{pair.a.orbitals} * pair.b.orbitals);
        product(pair,
                Span{start + pair.a.row, start + pair.b.row, tile_points - std::countl_zero(both) - before,
                     tile.rows},
                room);
      }
    }
  });
}

}  // namespace

// BLAS sees each of these row-major arrays as its transpose.

template <class Real>
void integrate_pairs(const ExecutionSpace& space, const Tiles& tiles, const Batch<Real>& batch,
                     const Real* left, const Real* right, double* matrix) {
  constexpr int lock_count = 4096;
  std::vector<std::mutex> locks(lock_count);
  for_each_pair("miniapp::grid_integration::parent::pair_integrals", space, tiles, batch, true,
                [&](const Pair& pair, const Span& span, std::vector<Real>& sums) {
                  const int rows = pair.a.orbitals, columns = pair.b.orbitals;
                  backend::small_product<Real>(columns, rows, span.points, 1, {right + span.b, span.stride},
                                               {left + span.a, span.stride, 'T'}, 0, sums.data(), columns);
                  const std::lock_guard held(locks[pair.block % lock_count]);
                  for (std::size_t n = 0; n < sums.size(); ++n) matrix[pair.block + n] += sums[n];
                });
}

template <class Real>
void multiply_pairs(const ExecutionSpace& space, const Tiles& tiles, const Batch<Real>& batch, const Real* in,
                    const double* matrix, Real* out, bool upper) {
  for_each_pair("miniapp::grid_integration::parent::pair_products", space, tiles, batch, upper,
                [&](const Pair& pair, const Span& span, std::vector<Real>& block) {
                  const int depth = pair.a.orbitals, columns = pair.b.orbitals;
                  // The copy does any transposition, for which OpenBLAS would have the threads queue at a
                  // lock.
                  for (int i = 0; i < depth; ++i) {
                    for (int j = 0; j < columns; ++j)
                      block[i * columns + j] = static_cast<Real>(
                          matrix[pair.block + (pair.transposed ? j * depth + i : i * columns + j)]);
                  }
                  backend::small_product<Real>(columns, span.points, depth, static_cast<Real>(pair.factor),
                                               {block.data(), columns}, {in + span.a, span.stride}, 1,
                                               out + span.b, span.stride);
                });
}

MINIAPP_INSTANTIATE_PAIRS(float)
MINIAPP_INSTANTIATE_PAIRS(double)

}  // namespace miniapp::grid::parent
