#pragma once

// Matrix products on the FP64 tensor cores. A warp holds 32 x 32 elements of the result, and a block feeds
// its warps through a ring of shared-memory stages that are filled asynchronously.

#include <cuda_pipeline.h>

#include "backends/cuda/launch.hpp"

namespace miniapp::grid {

constexpr int warp_side = 32;
constexpr int stage_depth = 16;

/// A stage's rows that run along the depth are padded so that fragments load without bank conflicts.
constexpr int depth_pitch = stage_depth + 4;

class WarpProduct {
 public:
  /// Element (row(r), column(c)) is sum[r][c].
  double sum[4][8] = {};

  __device__ static int row(int r) { return lane() / 4 + 8 * r; }
  __device__ static int column(int c) { return lane() % 4 * 2 + c % 2 + c / 2 * 8; }

  /// Adds one stage of left(row, k) right(column, k). Only `top_columns` of the upper 16 rows and
  /// `bottom_columns` of the lower 16 are needed.
  template <class Left, class Right>
  __device__ void add_stage(const Left& left, const Right& right, int top_columns, int bottom_columns) {
#pragma unroll
    for (int step = 0; step < stage_depth; step += 4) {
      const int k = step + lane() % 4;
      double a[4];
      double b[4];
#pragma unroll
      for (int n = 0; n < 4; ++n) {
        a[n] = left(row(n), k);
        b[n] = right(row(n), k);
      }
#pragma unroll
      for (int n = 0; n < 4; ++n) {
        if (8 * n < top_columns) m16n8k4(sum[0] + 2 * n, sum[1] + 2 * n, a[0], a[1], b[n]);
        if (8 * n < bottom_columns) m16n8k4(sum[2] + 2 * n, sum[3] + 2 * n, a[2], a[3], b[n]);
      }
    }
  }

  __device__ static int lane() { return threadIdx.x % 32; }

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

/// Starts a block of Threads threads copying the first `rows` of Rows x Columns elements to shared memory,
/// 16 bytes at a time. source(row, column) gives an element's address.
template <int Threads, int Rows, int Columns, int Pitch, class Real, class Source>
__device__ void start_copy(Real* stage, int rows, const Source& source) {
  constexpr int per_copy = 16 / sizeof(Real);
  constexpr int across = Columns / per_copy;
  static_assert(Threads % across == 0);
  const int column = threadIdx.x % across * per_copy;
#pragma unroll
  for (int first = 0; first < Rows; first += Threads / across) {
    const int row = first + threadIdx.x / across;
    if (row < Rows && row < rows)
      __pipeline_memcpy_async(stage + row * Pitch + column, source(row, column), 16);
  }
}

/// Runs fetch(step, stage) ahead of compute(step, stage) for each step.
template <int Stages, class Fetch, class Compute>
__device__ void run_pipeline(int steps, const Fetch& fetch, const Compute& compute) {
  for (int step = 0; step < Stages - 1; ++step) {
    if (step < steps) fetch(step, step);
    __pipeline_commit();
  }
  for (int step = 0, stage = 0; step < steps; ++step, stage = stage + 1 == Stages ? 0 : stage + 1) {
    __pipeline_wait_prior(Stages - 2);
    __syncthreads();  // this stage has arrived, and every warp has finished with the one before
    if (step + Stages - 1 < steps) fetch(step + Stages - 1, (stage == 0 ? Stages : stage) - 1);
    __pipeline_commit();
    compute(step, stage);
  }
}

}  // namespace miniapp::grid
