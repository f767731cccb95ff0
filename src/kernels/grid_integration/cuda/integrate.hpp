#pragma once

// A block integrates one square of the upper triangle of a tile's matrix. Stored orbitals reach it through a
// ring of shared-memory stages, which are filled asynchronously.

#include <cuda_pipeline.h>

#include "kernels/grid_integration/cuda/tensor_cores.hpp"
#include "kernels/grid_integration/portable/device_steps.hpp"

namespace miniapp::grid {

/// Every warp has all the rows, so all can leave out those that are zero in a patch. The columns are dealt
/// out in turn, so that the warps share a triangle evenly.
template <class Real>
struct Square {
  static constexpr int warps = 4, threads = warps * warp_threads;
  static constexpr int side = 96;
  static constexpr int blocks_down = side / mma_rows, blocks_along = side / mma_columns / warps;
  static constexpr int depth = 128 / sizeof(Real);  ///< A stage has a cache line of each row.
  static constexpr int pitch = depth + 4;           ///< The padding avoids bank conflicts.
  static constexpr int stage_size = 2 * side * pitch;
  static constexpr int blocks_per_sm = sizeof(Real) == sizeof(double) ? 2 : 3;

  static backend::CudaLaunch shape(const Tiles& tiles, const Batch<Real>& batch, int stages) {
    return {dim3(square_count(batch.most_rows, side), batch.tile_count), threads,
            (stages * stage_size + tiles.points) * sizeof(Real)};
  }

  /// A stage shuffles each eight rows, so that neighbouring lanes end up with neighbouring elements.
  __device__ static int row_at(int place) { return place / 8 * 8 + place % 8 / 2 + place % 2 * 4; }
};

/// The copy is of 16 bytes, or else of zeros.
__device__ inline void start_copy([[maybe_unused]] void* to, [[maybe_unused]] const void* from,
                                  [[maybe_unused]] bool present) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                   static_cast<unsigned>(__cvta_generic_to_shared(to))),
               "l"(from), "r"(present ? 16 : 0));
#endif
}

/// The compiler knows that all lanes have the same result, and keeps it once.
__device__ inline unsigned or_of_warp(unsigned bits) {
#if __CUDA_ARCH__ >= 800
  bits = __reduce_or_sync(all_lanes, bits);
#endif
  return bits;
}

/// The pipeline runs fetch(step, stage) ahead of compute(step, stage) for each step.
template <int Stages, class Fetch, class Compute>
__device__ void run_pipeline(int steps, const Fetch& fetch, const Compute& compute) {
  for (int step = 0; step < Stages - 1; ++step) {
    if (step < steps) fetch(step, step);
    __pipeline_commit();
  }
  for (int step = 0, stage = 0; step < steps; ++step, stage = stage + 1 == Stages ? 0 : stage + 1) {
    __pipeline_wait_prior(Stages - 2);
    __syncthreads();  // This stage has now arrived, and every warp has finished with the one before.
    if (step + Stages - 1 < steps) fetch(step + Stages - 1, (stage == 0 ? Stages : stage) - 1);
    __pipeline_commit();
    compute(step, stage);
  }
}

template <class Real, int Stages>
__global__ void __launch_bounds__(Square<Real>::threads, Square<Real>::blocks_per_sm)
    integrate(Tiles tiles, Batch<Real> batch, const Real* orbitals, Weights weights, double* matrix) {
  using Shape = Square<Real>;
  const Tile tile = tiles.tiles[batch.first_tile + blockIdx.y];
  const Corner corner = square_of(tile, blockIdx.x, Shape::side);
  const int top = corner.top, left = corner.left;
  if (top + Shape::side <= 0) return;

  extern __shared__ __align__(16) char shared[];
  auto* stages = reinterpret_cast<Real*>(shared);
  Real* weight = stages + Stages * Shape::stage_size;
  for (int point = threadIdx.x; point < tiles.points; point += Shape::threads)
    weight[point] = static_cast<Real>(weights(tiles, tile, point));

  // A thread copies a piece of one row in each 16.
  constexpr int pieces = Shape::threads / mma_rows;
  const int own_place = threadIdx.x / pieces, own_k = threadIdx.x % pieces * (Shape::depth / pieces);
  const int own_row = Shape::row_at(own_place);
  const Lane lane;
  unsigned own_patches[Shape::blocks_down], block_patches[Shape::blocks_down];
#pragma unroll
  for (int n = 0; n < Shape::blocks_down; ++n) {
    own_patches[n] = patches_in_square(tiles, tile, corner, n * mma_rows + own_row);
    block_patches[n] = or_of_warp(tiles.owner(tile, top + n * mma_rows + lane.number % mma_rows).patches);
  }
  orbitals += batch.start(tiles, tile);
  // On the diagonal, one copy serves both operands.
  const int right_offset = top == left ? 0 : Shape::side * Shape::pitch;
  const auto fetch = [&](int step, int stage) {
    const int point = step * Shape::depth + own_k, patch = point / patch_points;
    Real* to = stages + stage * Shape::stage_size + own_place * Shape::pitch + own_k;
    const Real* lefts = orbitals + place<device_panel>(tile, top + own_row, point);
    const Real* rights = lefts + (left - top) * device_panel;
    const unsigned bit = 1U << patch;
#pragma unroll
    for (int n = 0; n < Shape::blocks_down; ++n)
      start_copy(to + n * mma_rows * Shape::pitch, lefts + n * mma_rows * device_panel,
                 (own_patches[n] & bit) != 0);
    if (top == left) return;
#pragma unroll
    for (int n = 0; n < Shape::blocks_down; ++n) {
      start_copy(to + (Shape::side + n * mma_rows) * Shape::pitch, rights + n * mma_rows * device_panel,
                 (own_patches[n] & bit << column_bits) != 0);
    }
  };

  const int first_column = lane.warp * mma_columns;
  constexpr int column_step = Shape::warps * mma_columns;
  Real sums[Shape::blocks_down][Shape::blocks_along][4] = {};
  run_pipeline<Stages>(tiles.points / Shape::depth, fetch, [&](int step, int stage) {
    constexpr int run = 2;  // This many instructions along the depth share a test of the rows.
#pragma unroll
    for (int k = 0; k < Shape::depth; k += run * mma_depth) {
      const Real* own = stages + stage * Shape::stage_size + lane.g * Shape::pitch + k + lane.q;
      const Real* own_weight = weight + step * Shape::depth + k + lane.q;
      Right<Real> rights[run][Shape::blocks_along];
#pragma unroll
      for (int n = 0; n < run * Shape::blocks_along; ++n) {
        const Real* from = own + right_offset + (first_column + n / run * column_step) * Shape::pitch;
        rights[n % run][n / run] = Right<Real>([&](int half) {
          const int ahead = n % run * mma_depth + half * group_lanes;
          return from[ahead] * own_weight[ahead];
        });
      }
#pragma unroll
      for (int r = 0; r < Shape::blocks_down; ++r) {
        if (!has_patch(block_patches[r], step * Shape::depth / patch_points)) continue;
        Left<Real> lefts[run];
#pragma unroll
        for (int n = 0; n < run; ++n) {
          lefts[n] = Left<Real>([&](int part) {
            return own[(r * mma_rows + part % 2 * mma_rows / 2) * Shape::pitch + n * mma_depth +
                       part / 2 * group_lanes];
          });
        }
        // On the diagonal, the blocks of columns that lie wholly to its left are left out.
#pragma unroll
        for (int n = 0; n < run * Shape::blocks_along; ++n) {
          const int c = Shape::blocks_along - 1 - n / run;
          if (c < r / 2 && top == left) break;
          multiply_add(sums[r][c], lefts[n % run], rights[n % run][c]);
        }
      }
    }
  });

  tiles.add_elements<2 * Shape::blocks_down, 2 * Shape::blocks_along>(
      matrix, tile, [&](int r, int c) { return double{sums[r / 2][c / 2][r % 2 * 2 + c % 2]}; },
      [&](int r) { return top + r * mma_rows / 2 + Shape::row_at(lane.g); },
      [&](int c) { return left + first_column + c / 2 * column_step + Shape::row_at(2 * lane.q + c % 2); });
}

}  // namespace miniapp::grid
