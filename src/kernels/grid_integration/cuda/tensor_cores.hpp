#pragma once

// These matrix products run on the FP64 tensor cores. A warp holds 32 x 32 elements of the result, and a
// block feeds its warps through a ring of shared-memory stages that are filled asynchronously.

#include <cuda_pipeline.h>

#include "backends/cuda/launch.hpp"

namespace miniapp::grid {

constexpr int warp_threads = 32;
constexpr unsigned all_lanes = ~0U;
constexpr int warp_side = 32;
constexpr int stage_depth = 16;

/// One mma instruction has this shape.
constexpr int mma_rows = 16, mma_columns = 8, mma_depth = 4;

/// This many neighbouring lanes share a row of the result.
constexpr int lanes_per_row = 4;

/// Each lane holds this part of its warp's square.
constexpr int lane_rows = 4, lane_columns = 8;

/// A stage's rows that run along the depth are padded so that fragments load without bank conflicts.
constexpr int depth_padding = 4;
constexpr int depth_pitch = stage_depth + depth_padding;

class WarpProduct {
 public:
  /// Element (row(r), column(c)) is sum[r][c].
  double sum[lane_rows][lane_columns] = {};

  __device__ static int row(int r) { return lane() / lanes_per_row + mma_rows / 2 * r; }
  __device__ static int column(int c) { return lane() % lanes_per_row * 2 + c % 2 + c / 2 * mma_columns; }

  /// `add_stage` adds one stage of left(row, k) right(column, k). The caller needs only `top_columns` of the
  /// upper 16 rows and `bottom_columns` of the lower 16.
  template <class Left, class Right>
  __device__ void add_stage(const Left& left, const Right& right, int top_columns, int bottom_columns) {
    constexpr int fragments = warp_side / mma_columns;
#pragma unroll
    for (int step = 0; step < stage_depth; step += mma_depth) {
      const int k = step + lane() % lanes_per_row;
      double a[fragments];
      double b[fragments];
#pragma unroll
      for (int n = 0; n < fragments; ++n) {
        a[n] = left(row(n), k);
        b[n] = right(row(n), k);
      }
#pragma unroll
      for (int n = 0; n < fragments; ++n) {
        if (mma_columns * n < top_columns) m16n8k4(sum[0] + 2 * n, sum[1] + 2 * n, a[0], a[1], b[n]);
        if (mma_columns * n < bottom_columns) m16n8k4(sum[2] + 2 * n, sum[3] + 2 * n, a[2], a[3], b[n]);
      }
    }
  }

  __device__ static int lane() { return threadIdx.x % warp_threads; }

 private:
  /// This shape runs at twice the rate of m8n8k4. The plan only chooses this variant where it exists.
  __device__ static void m16n8k4([[maybe_unused]] double* upper, [[maybe_unused]] double* lower,
                                 [[maybe_unused]] double a0, [[maybe_unused]] double a1,
                                 [[maybe_unused]] double b) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
        : "d"(a0), "d"(a1), "d"(b));
#else
    __trap();
#endif
  }
};

/// A block of Threads threads starts copying the first `rows` of Rows x Columns elements to shared memory.
/// source(row, column) gives an element's address.
template <int Threads, int Rows, int Columns, int Pitch, class Real, class Source>
__device__ void start_copy(Real* stage, int rows, const Source& source) {
  constexpr int copy_bytes = 16;
  constexpr int per_copy = copy_bytes / sizeof(Real);
  constexpr int across = Columns / per_copy;
  static_assert(Threads % across == 0);
  const int column = threadIdx.x % across * per_copy;
#pragma unroll
  for (int first = 0; first < Rows; first += Threads / across) {
    const int row = first + threadIdx.x / across;
    if (row < Rows && row < rows)
      __pipeline_memcpy_async(stage + row * Pitch + column, source(row, column), copy_bytes);
  }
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

}  // namespace miniapp::grid
