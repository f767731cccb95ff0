// On a GPU a team takes each pair through tiles of scratch memory, and ends with an atomic add for every
// element.

#include "backends/launch_bounds.hpp"
#include "backends/unroll.hpp"
#include "kernels/grid_integration/parent/pairs.hpp"

namespace miniapp::grid::parent {

namespace {

constexpr int threads_across = 8;
static_assert(block_threads == threads_across * threads_across);
/// A tile of scratch memory is as wide as the first of these that holds a pair's orbitals, or else the
/// second.
constexpr int narrow = 8, wide = 16;
constexpr int scratch_size = wide * (tile_points + 1 + wide);

/// The team calls add(m, n, the sum over k of left(m, k) right(k, n)) for each element of a product. The left
/// operand is contiguous in m, or else in k.
template <int TileM, int TileN, int TileK, bool LeftAlongM, class Real, class Left, class Right, class Add>
KOKKOS_FORCEINLINE_FUNCTION void tiled_product(const Team& team, Real* scratch, int rows, int columns,
                                               int depth, const Left& left, const Right& right,
                                               const Add& add) {
  constexpr int pitch = TileM + 1, own_rows = TileM / threads_across, own_columns = TileN / threads_across;
  static_assert(TileK * (pitch + TileN) <= scratch_size);
  Real* lefts = scratch;
  Real* rights = scratch + TileK * pitch;
  const int thread = team.team_rank(), down = thread / threads_across, along = thread % threads_across;
  for (int top = 0; top < rows; top += TileM) {
    for (int first = 0; first < columns; first += TileN) {
      Real sums[own_rows][own_columns] = {};
      for (int start = 0; start < depth; start += TileK) {
        for (int item = thread; item < TileM * TileK; item += block_threads) {
          const int m = LeftAlongM ? item % TileM : item / TileK,
                    k = LeftAlongM ? item / TileM : item % TileK;
          lefts[k * pitch + m] = top + m < rows && start + k < depth ? left(top + m, start + k) : 0;
        }
        for (int item = thread; item < TileK * TileN; item += block_threads) {
          const int k = start + item / TileN, n = first + item % TileN;
          rights[item] = k < depth && n < columns ? right(k, n) : 0;
        }
        team.team_barrier();
        for (int k = 0; k < Kokkos::min(int{TileK}, depth - start); ++k) {
          MINIAPP_UNROLL
          for (int n = 0; n < own_rows * own_columns; ++n) {
            const int r = n / own_columns, c = n % own_columns;
            sums[r][c] +=
                lefts[k * pitch + down + r * threads_across] * rights[k * TileN + along + c * threads_across];
          }
        }
        team.team_barrier();
      }
      MINIAPP_UNROLL
      for (int n = 0; n < own_rows * own_columns; ++n) {
        const int r = n / own_columns, c = n % own_columns;
        const int row = top + down + r * threads_across, column = first + along + c * threads_across;
        if (row < rows && column < columns) add(row, column, sums[r][c]);
      }
    }
  }
}

/// `with_width` calls use(std::integral_constant<int, the width of a tile for this many orbitals>).
template <class Use>
KOKKOS_FORCEINLINE_FUNCTION void with_width(int orbitals, const Use& use) {
  orbitals <= narrow ? use(std::integral_constant<int, narrow>()) : use(std::integral_constant<int, wide>());
}

/// The launch calls product(team, scratch, pair, a's first row, b's first row, rows of a point).
template <class Real, class Product>
struct ForEachPair {
  Tiles tiles;
  Batch<Real> batch;
  bool upper;
  Product product;

  void launch(const std::string& label, const ExecutionSpace& space) const {
    auto policy = backend::bounded_teams<block_threads>(
        space, std::int64_t{batch.atom_count} * batch.most_atoms, block_threads);
    Kokkos::parallel_for(
        label, policy.set_scratch_size(0, Kokkos::PerTeam(scratch_bytes<Real>(scratch_size))), *this);
  }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const std::int64_t v = batch.first_atom + team.league_rank() / batch.most_atoms;
    const Tile& tile = tiles.tiles[tiles.atoms[v].tile];
    const int second = team.league_rank() % batch.most_atoms;
    if (second >= tile.atoms) return;
    const Pair pair(tiles, tile, static_cast<int>(v - tile.first_atom), second, upper);
    if (pair.block < 0) return;
    const std::int64_t start = batch.start(tiles, tile);
    product(team, take_scratch<Real>(team, scratch_size), pair, start + pair.a.row, start + pair.b.row,
            tile.rows);
  }
};

template <class Real>
struct PairIntegral {
  const Real* left;
  const Real* right;
  double* matrix;

  KOKKOS_FUNCTION void operator()(const Team& team, Real* scratch, const Pair& pair, std::int64_t a,
                                  std::int64_t b, int stride) const {
    const int rows = pair.a.orbitals, columns = pair.b.orbitals;
    with_width(Kokkos::max(rows, columns), [&](auto width) {
      tiled_product<decltype(width)::value, decltype(width)::value, wide, true>(
          team, scratch, rows, columns, tile_points,
          [&](int i, int point) { return left[a + point * stride + i]; },
          [&](int point, int j) { return right[b + point * stride + j]; },
          [&](int i, int j, double sum) { Kokkos::atomic_add(matrix + pair.block + i * columns + j, sum); });
    });
  }
};

template <class Real>
struct PairProduct {
  const Real* in;
  const double* matrix;
  Real* out;

  KOKKOS_FUNCTION void operator()(const Team& team, Real* scratch, const Pair& pair, std::int64_t a,
                                  std::int64_t b, int stride) const {
    const int depth = pair.a.orbitals, columns = pair.b.orbitals;
    with_width(Kokkos::max(depth, columns), [&](auto width) {
      tiled_product<tile_points, decltype(width)::value, decltype(width)::value, false>(
          team, scratch, tile_points, columns, depth,
          [&](int point, int i) { return in[a + point * stride + i]; },
          [&](int i, int j) {
            return static_cast<Real>(
                matrix[pair.block + (pair.transposed ? j * depth + i : i * columns + j)]);
          },
          [&](int point, int j, Real sum) {
            Kokkos::atomic_add(out + b + point * stride + j, static_cast<Real>(pair.factor) * sum);
          });
    });
  }
};

}  // namespace

template <class Real>
void integrate_pairs(const ExecutionSpace& space, const Tiles& tiles, const Batch<Real>& batch,
                     const Real* left, const Real* right, double* matrix) {
  ForEachPair<Real, PairIntegral<Real>>{tiles, batch, true, {left, right, matrix}}.launch(
      "miniapp::grid_integration::parent::pair_integrals", space);
}

template <class Real>
void multiply_pairs(const ExecutionSpace& space, const Tiles& tiles, const Batch<Real>& batch, const Real* in,
                    const double* matrix, Real* out, bool upper) {
  ForEachPair<Real, PairProduct<Real>>{tiles, batch, upper, {in, matrix, out}}.launch(
      "miniapp::grid_integration::parent::pair_products", space);
}

MINIAPP_INSTANTIATE_PAIRS(float)
MINIAPP_INSTANTIATE_PAIRS(double)

}  // namespace miniapp::grid::parent
