// The portable variant does its dense products on a GPU here. A team computes 64 x 64 elements from operands
// that it stages in scratch memory, and each of its threads keeps 8 x 4 of them in registers.

#include "backends/launch_bounds.hpp"
#include "backends/unroll.hpp"
#include "kernels/grid_integration/portable/device_steps.hpp"

namespace miniapp::grid {

namespace {

constexpr int side = 64;
constexpr int stage_depth = dense_padding;
constexpr int threads = 128;
constexpr int teams_per_multiprocessor = 4;
using Policy = backend::BoundedTeams<threads, teams_per_multiprocessor>;

template <class Real>
struct BlockProduct {
  static constexpr int rows = 8;
  static constexpr int columns = 4;
  static constexpr int across = side / columns;  // This many threads share a row.
  // The pitch is odd, so that transposing into scratch is free of bank conflicts.
  static constexpr int pitch = side + 1;
  static constexpr int staged = stage_depth * pitch;

  const Team& team;
  Real* scratch;
  int thread;
  Real sum[rows][columns] = {};

  static Policy policy(const ExecutionSpace& space, std::int64_t count) {
    return Policy(space, static_cast<int>(count), threads)
        .set_scratch_size(0, Kokkos::PerTeam(scratch_bytes<Real>(2 * staged)));
  }

  KOKKOS_FUNCTION explicit BlockProduct(const Team& member)
      : team(member), scratch(take_scratch<Real>(member, 2 * staged)), thread(member.team_rank()) {}

  KOKKOS_FORCEINLINE_FUNCTION int row(int n) const { return thread / across * rows + n; }
  KOKKOS_FORCEINLINE_FUNCTION int column(int n) const { return thread % across + n * across; }

  /// `multiply` sums left(row, k) right(column, k) over k, for the first `height` rows. The left operand is
  /// contiguous in k; the right is too, or else in its column.
  template <bool RightAlongK, class Left, class Right>
  KOKKOS_FORCEINLINE_FUNCTION void multiply(int height, int depth, const Left& left, const Right& right) {
    constexpr int loads = side * stage_depth / threads;
    Real* lefts = scratch;
    Real* rights = scratch + staged;
    for (int first = 0; first < depth; first += stage_depth) {
      MINIAPP_UNROLL
      for (int n = 0; n < loads; ++n) {
        const int k = thread % stage_depth;
        const int i = thread / stage_depth + n * (threads / stage_depth);
        const int right_k = RightAlongK ? k : thread / side + n * (threads / side);
        const int j = RightAlongK ? i : thread % side;
        lefts[k * pitch + i] = left(i, first + k);
        rights[right_k * pitch + j] = right(j, first + right_k);
      }
      team.team_barrier();
      if (row(0) < height) {
        MINIAPP_UNROLL
        for (int k = 0; k < stage_depth; ++k) {
          for (int r = 0; r < rows; ++r) {
            for (int c = 0; c < columns; ++c)
              sum[r][c] += lefts[k * pitch + row(r)] * rights[k * pitch + column(c)];
          }
        }
      }
      team.team_barrier();
    }
  }
};

/// Rows reads a tile's orbitals by row and point. Rows past the end repeat the last, and are never used.
template <class Real>
struct Rows {
  const Real* __restrict__ start;
  const Tile& tile;

  KOKKOS_FORCEINLINE_FUNCTION Real operator()(int row, int point) const {
    return start[place<device_panel>(tile, Kokkos::min(row, tile.rows - 1), point)];
  }
};

template <class Real>
void integrate(const ExecutionSpace& space, const Tiles& tiles, const Batch<Real>& batch, int component,
               Weights weights, double* matrix) {
  const int blocks = divide_up(batch.most_rows, side);
  auto policy = BlockProduct<Real>::policy(space, std::int64_t{batch.tile_count} * blocks * blocks);
  policy.set_scratch_size(0, Kokkos::PerTeam(policy.scratch_size(0) + scratch_bytes<Real>(tiles.points)));
  Kokkos::parallel_for(
      "miniapp::grid_integration::portable::integrate", policy, KOKKOS_LAMBDA(const Team& team) {
        const Tile tile = tiles.tiles[batch.first_tile + team.league_rank() / (blocks * blocks)];
        const int top = team.league_rank() / blocks % blocks * side;
        const int left = team.league_rank() % blocks * side;
        if (top >= tile.rows || left > top) return;

        BlockProduct<Real> block(team);
        Real* weight = take_scratch<Real>(team, tiles.points);
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, tiles.points), [&](int point) {
          weight[point] = static_cast<Real>(weights(tiles, tile, point));
        });
        team.team_barrier();
        const Rows<Real> orbitals{batch.orbitals[component] + batch.start(tiles, tile), tile};
        block.template multiply<true>(
            tile.rows - top, tiles.points, [&](int i, int point) { return orbitals(top + i, point); },
            [&](int j, int point) { return weight[point] * orbitals(left + j, point); });
        tiles.add_elements(
            matrix, tile, block.sum, [&](int r) { return top + block.row(r); },
            [&](int c) { return left + block.column(c); });
      });
}

/// The kernel multiplies the dense matrix into the orbitals. With a `field`, it sums the triangle's product
/// against the orbitals.
template <bool ToField, class Real>
void apply_matrix(const ExecutionSpace& space, const Tiles& tiles, const Batch<Real>& batch, int component,
                  Weights weights, double* field) {
  using Block = BlockProduct<Real>;
  const int down = divide_up(batch.most_rows, side);
  const int along = tiles.points / side;
  Kokkos::parallel_for(
      "miniapp::grid_integration::portable::apply_matrix",
      Block::policy(space, std::int64_t{batch.tile_count} * down * along), KOKKOS_LAMBDA(const Team& team) {
        const Tile tile = tiles.tiles[batch.first_tile + team.league_rank() / (down * along)];
        const int top = team.league_rank() / along % down * side;
        const int left = team.league_rank() % along * side;
        if (top >= tile.rows) return;

        Block block(team);
        const int stride = round_up(tile.rows, dense_padding);
        const Real* __restrict__ dense = batch.dense_of(tile);
        const Rows<Real> orbitals{batch.orbitals[component] + batch.start(tiles, tile), tile};
        block.template multiply<false>(
            tile.rows - top, ToField ? Kokkos::min(top + side, stride) : stride,
            [&](int i, int k) { return dense[Kokkos::min(top + i, tile.rows - 1) * stride + k]; },
            [&](int point, int k) { return orbitals(k, left + point); });

        MINIAPP_UNROLL
        for (int c = 0; c < Block::columns; ++c) {
          const int point = left + block.column(c);
          const std::int64_t index = tiles.field_index(tile, point);
          const auto weight = static_cast<Real>(ToField ? 0 : weights(tiles, tile, point));
          double total = 0;
          MINIAPP_UNROLL
          for (int r = 0; r < Block::rows; ++r) {
            const int i = top + block.row(r);
            if (i >= tile.rows) break;
            if (ToField) {
              total += block.sum[r][c] * orbitals(i, point);
            } else {
              batch.products[component][batch.start(tiles, tile) + place<device_panel>(tile, i, point)] =
                  weight * block.sum[r][c];
            }
          }
          if (ToField && index >= 0 && top + block.row(0) < tile.rows)
            Kokkos::atomic_add(field + index, total);
        }
      });
}

template <class Real>
class PortableSteps final : public DeviceSteps<Real> {
 public:
  using DeviceSteps<Real>::DeviceSteps;

  Variant variant() const override { return Variant::portable; }

  void add_matrix(const Batch<Real>& batch, int component, Weights weights, Out matrix) override {
    integrate(this->space(), this->tiles, batch, component, weights, matrix.data());
  }
  void add_field(const Batch<Real>& batch, int component, In /*matrix*/, Out field) override {
    apply_matrix<true>(this->space(), this->tiles, batch, component, {}, field.data());
  }
  void multiply(const Batch<Real>& batch, int component, In /*matrix*/, Weights weights) override {
    apply_matrix<false>(this->space(), this->tiles, batch, component, weights, nullptr);
  }
};

}  // namespace

template <class Real>
std::unique_ptr<Steps<Real>> make_portable_steps(const Context& context) {
  return std::make_unique<PortableSteps<Real>>(context);
}

template std::unique_ptr<Steps<float>> make_portable_steps(const Context&);
template std::unique_ptr<Steps<double>> make_portable_steps(const Context&);

}  // namespace miniapp::grid
