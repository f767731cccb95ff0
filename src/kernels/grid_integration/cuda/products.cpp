// The CUDA variant runs the portable steps, with the dense products on the tensor cores. Each warp skips the
// parts of its square that lie above the diagonal or past the tile's last row.

#include "kernels/grid_integration/cuda/tensor_cores.hpp"
#include "kernels/grid_integration/native.hpp"
#include "kernels/grid_integration/portable/device_steps.hpp"

namespace miniapp::grid {

namespace {

#if defined(KOKKOS_ARCH_HOPPER) || defined(KOKKOS_ARCH_BLACKWELL)
constexpr bool has_tensor_cores = true;
#else
constexpr bool has_tensor_cores = false;
#endif

static_assert(stage_depth == dense_padding && device_panel == warp_side);

/// A block of 2 x 2 warps integrates a square of a tile's matrix.
template <class Real, int Stages>
struct Integrate {
  static constexpr int warps = 4;
  static constexpr int threads = warps * warp_threads;
  static constexpr int blocks_per_sm = 4;
  static constexpr int rows = 2 * warp_side;
  static constexpr int stage_size = 2 * rows * depth_pitch;

  static backend::CudaLaunch shape(const Tiles& tiles, const Batch<Real>& batch) {
    const unsigned blocks = divide_up(batch.most_rows, rows);
    return {{blocks, blocks, static_cast<unsigned>(batch.tile_count)},
            threads,
            tiles.points * sizeof(double) + Stages * stage_size * sizeof(Real)};
  }
};

template <class Real, int Stages>
__global__ void __launch_bounds__(Integrate<Real, Stages>::threads, Integrate<Real, Stages>::blocks_per_sm)
    integrate(Tiles tiles, Batch<Real> batch, const Real* orbitals, Weights weights, double* matrix) {
  using Shape = Integrate<Real, Stages>;
  const Tile tile = tiles.tiles[batch.first_tile + blockIdx.z];
  const int top = blockIdx.y * Shape::rows;
  const int left = blockIdx.x * Shape::rows;
  if (top >= tile.rows || left > top) return;

  extern __shared__ __align__(16) char shared[];
  auto* weight = reinterpret_cast<double*>(shared);
  auto* stages = reinterpret_cast<Real*>(weight + tiles.points);
  for (int point = threadIdx.x; point < tiles.points; point += Shape::threads)
    weight[point] = weights(tiles, tile, point);
  orbitals += batch.start(tiles, tile);

  // The squares that are skipped fall to a different one of the SM's schedulers in each block.
  const int warp = (threadIdx.x / warp_threads + blockIdx.x + blockIdx.z) % Shape::warps;
  const int down = warp / 2 * warp_side;
  const int along = warp % 2 * warp_side;
  const int i = top + down;
  const int j = left + along;
  const int top_columns = i < tile.rows ? i + mma_rows - j : 0;
  const int bottom_columns = i + mma_rows < tile.rows && j <= i ? warp_side : 0;
  // On the diagonal, one copy serves both operands.
  const int right_offset = top == left ? 0 : Shape::rows * depth_pitch;

  WarpProduct product;
  run_pipeline<Stages>(
      tiles.points / stage_depth,
      [&](int step, int stage) {
        const auto fetch = [&](int first_row, int offset) {
          const Real* from = orbitals + place<device_panel>(tile, first_row, step * stage_depth);
          start_copy<Shape::threads, Shape::rows, stage_depth, depth_pitch>(
              stages + stage * Shape::stage_size + offset, tile.rows - first_row,
              [&](int row, int k) { return from + row * device_panel + k; });
        };
        fetch(top, 0);
        if (top != left) fetch(left, right_offset);
      },
      [&](int step, int stage) {
        if (top_columns <= 0) return;
        const Real* lefts = stages + stage * Shape::stage_size + down * depth_pitch;
        const Real* rights = stages + stage * Shape::stage_size + right_offset + along * depth_pitch;
        product.add_stage(
            [&](int row, int k) { return lefts[row * depth_pitch + k] * weight[step * stage_depth + k]; },
            [&](int column, int k) { return rights[column * depth_pitch + k]; }, top_columns, bottom_columns);
      });

  if (top_columns <= 0) return;
  tiles.add_elements(
      matrix, tile, product.sum, [&](int r) { return i + WarpProduct::row(r); },
      [&](int c) { return j + WarpProduct::column(c); });
}

/// A block of 2 x 4 warps multiplies some rows of the dense matrix into 128 points. Each of the SM's four
/// schedulers gets one column of warps, and so the same work.
template <class Real, int Stages>
struct ApplyMatrix {
  static constexpr int warps_across = 4;
  static constexpr int threads = 2 * warps_across * warp_threads;
  static constexpr int blocks_per_sm = 2;
  static constexpr int rows = 2 * warp_side;
  static constexpr int points = warps_across * warp_side;
  static constexpr int padding_bytes = 32;  ///< The padding avoids bank conflicts.
  static constexpr int point_pitch = points + padding_bytes / sizeof(Real);
  static constexpr int stage_size = rows * depth_pitch + stage_depth * point_pitch;

  static backend::CudaLaunch shape(const Tiles& tiles, const Batch<Real>& batch) {
    return {dim3(tiles.points / points, divide_up(batch.most_rows, rows), batch.tile_count), threads,
            Stages * stage_size * sizeof(Real)};
  }
};

template <bool ToField, class Real, int Stages>
__global__ void __launch_bounds__(ApplyMatrix<Real, Stages>::threads,
                                  ApplyMatrix<Real, Stages>::blocks_per_sm)
    apply_matrix(Tiles tiles, Batch<Real> batch, const Real* orbitals, Weights weights, Real* products,
                 double* field) {
  using Shape = ApplyMatrix<Real, Stages>;
  const Tile tile = tiles.tiles[batch.first_tile + blockIdx.z];
  // The triangle's long rows start first.
  const int top = (gridDim.y - 1 - blockIdx.y) * Shape::rows;
  const int left = blockIdx.x * Shape::points;
  if (top >= tile.rows) return;

  extern __shared__ __align__(16) char shared[];
  auto* stages = reinterpret_cast<Real*>(shared);
  const int stride = round_up(tile.rows, dense_padding);
  const Real* dense = batch.dense_of(tile) + top * stride;
  orbitals += batch.start(tiles, tile);
  const int down = threadIdx.x / (Shape::warps_across * warp_threads) * warp_side;
  const int along = threadIdx.x / warp_threads % Shape::warps_across * warp_side;
  const int i = top + down;

  WarpProduct product;
  run_pipeline<Stages>(
      (ToField ? min(top + Shape::rows, stride) : stride) / stage_depth,
      [&](int step, int stage) {
        Real* to = stages + stage * Shape::stage_size;
        const int first = step * stage_depth;
        start_copy<Shape::threads, Shape::rows, stage_depth, depth_pitch>(
            to, tile.rows - top, [&](int row, int k) { return dense + row * stride + first + k; });
        // Rows past the end meet zeros in the matrix, and need only be finite.
        start_copy<Shape::threads, stage_depth, Shape::points, Shape::point_pitch>(
            to + Shape::rows * depth_pitch, stage_depth, [&](int k, int point) {
              return orbitals + place<device_panel>(tile, min(first + k, tile.rows - 1), left + point);
            });
      },
      [&](int step, int stage) {
        const auto needed = [&](int row) {
          return row < tile.rows && (!ToField || step * stage_depth <= row) ? warp_side : 0;
        };
        if (needed(i) + needed(i + mma_rows) == 0) return;
        const Real* lefts = stages + stage * Shape::stage_size + down * depth_pitch;
        const Real* rights = stages + stage * Shape::stage_size + Shape::rows * depth_pitch + along;
        product.add_stage([&](int row, int k) { return lefts[row * depth_pitch + k]; },
                          [&](int point, int k) { return rights[k * Shape::point_pitch + point]; }, needed(i),
                          needed(i + mma_rows));
      });

  if (i >= tile.rows) return;
  struct alignas(2 * sizeof(Real)) Two {
    Real first, second;
  };
  // The warp's points are one panel.
  const int first = place<device_panel>(tile, i, left + along);
  const auto for_each_two = [&](const auto& use) {
#pragma unroll
    for (int n = 0; n < lane_rows * lane_columns / 2; ++n) {
      const int r = n % lane_rows, c = n / lane_rows * 2;
      if (i + WarpProduct::row(r) < tile.rows)
        use(first + WarpProduct::row(r) * device_panel + WarpProduct::column(c), product.sum[r] + c, c);
    }
  };
  double columns[lane_columns] = {};
  if constexpr (ToField) {
    for_each_two([&](int at, const double* sums, int c) {
      const Two values = *reinterpret_cast<const Two*>(orbitals + at);
      columns[c] += sums[0] * values.first;
      columns[c + 1] += sums[1] * values.second;
    });
    // Eight lanes share these eight columns. Each round halves what a lane keeps, until it has one whole sum.
#pragma unroll
    for (int kept = lane_columns / 2; kept > 0; kept /= 2) {
      const bool upper = (WarpProduct::lane() & lanes_per_row * kept) != 0;
#pragma unroll
      for (int c = 0; c < kept; ++c) {
        columns[c] = (upper ? columns[c + kept] : columns[c]) +
                     __shfl_xor_sync(all_lanes, upper ? columns[c] : columns[c + kept], lanes_per_row * kept);
      }
    }
    const std::int64_t index =
        tiles.field_index(tile, left + along + WarpProduct::column(WarpProduct::lane() / lanes_per_row));
    if (index >= 0) atomicAdd(field + index, columns[0]);
  } else {
    const double weight = weights(tiles, tile, left + along + WarpProduct::lane());
#pragma unroll
    for (int c = 0; c < lane_columns; ++c)
      columns[c] = __shfl_sync(all_lanes, weight, WarpProduct::column(c));
    for_each_two([&](int at, const double* sums, int c) {
      *reinterpret_cast<Two*>(products + batch.start(tiles, tile) + at) = {
          static_cast<Real>(columns[c] * sums[0]), static_cast<Real>(columns[c + 1] * sums[1])};
    });
  }
}

template <class Real>
class CudaSteps final : public DeviceSteps<Real> {
  using DeviceSteps<Real>::tiles;

 public:
  explicit CudaSteps(const Context& context)
      : DeviceSteps<Real>(context),
        m_integrate_stages(context.launch->get("grid_integration.integrate_stages", 2, 2, 3)),
        m_apply_stages(context.launch->get("grid_integration.apply_stages", 3, 3, 4)) {
    // Every GPU that has these tensor cores has room for the deepest pipeline of `integrate`.
    backend::require_shared_memory(context.space,
                                   m_apply_stages * ApplyMatrix<Real, 3>::stage_size * sizeof(Real),
                                   "grid_integration.apply_stages", m_apply_stages);
  }

  Variant variant() const override { return Variant::native; }

  void add_matrix(const Batch<Real>& batch, int component, Weights weights, Out matrix) override {
    backend::with_constant<2, 3>(m_integrate_stages, [&](auto count) {
      constexpr int stages = decltype(count)::value;
      backend::launch_cuda(this->space(), "miniapp::grid_integration::cuda::integrate",
                           Integrate<Real, stages>::shape(tiles, batch), integrate<Real, stages>, tiles,
                           batch, batch.orbitals[component], weights, matrix.data());
    });
  }
  void add_field(const Batch<Real>& batch, int component, In /*matrix*/, Out field) override {
    apply<true>(batch, component, {}, field.data());
  }
  void multiply(const Batch<Real>& batch, int component, In /*matrix*/, Weights weights) override {
    apply<false>(batch, component, weights, nullptr);
  }

 private:
  template <bool ToField>
  void apply(const Batch<Real>& batch, int component, Weights weights, double* field) {
    backend::with_constant<3, 4>(m_apply_stages, [&](auto count) {
      constexpr int stages = decltype(count)::value;
      backend::launch_cuda(this->space(), "miniapp::grid_integration::cuda::apply_matrix",
                           ApplyMatrix<Real, stages>::shape(tiles, batch),
                           apply_matrix<ToField, Real, stages>, tiles, batch, batch.orbitals[component],
                           weights, batch.products[component], field);
    });
  }

  int m_integrate_stages;
  int m_apply_stages;
};

}  // namespace

template <class Real>
std::unique_ptr<Steps<Real>> make_native_steps(const Context& context) {
  return has_tensor_cores ? std::make_unique<CudaSteps<Real>>(context) : nullptr;
}

template std::unique_ptr<Steps<float>> make_native_steps(const Context&);
template std::unique_ptr<Steps<double>> make_native_steps(const Context&);

}  // namespace miniapp::grid
