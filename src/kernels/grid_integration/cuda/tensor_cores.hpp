#pragma once

// A warp adds the product of 16 x 8 and 8 x 8 numbers to 16 x 8 sums, on the tensor cores. Lanes go in
// groups of four. For lane q of group g:
//
//   the left operand is  (g, q), (g + 8, q), (g, q + 4), (g + 8, q + 4), as (row, k);
//   the right operand is (q, g), (q + 4, g), as (k, column);
//   the sums are         (g, 2 q), (g, 2 q + 1), (g + 8, 2 q), (g + 8, 2 q + 1), as (row, column).

#include "backends/cuda/launch.hpp"

namespace miniapp::grid {

constexpr int warp_threads = 32;
constexpr unsigned all_lanes = ~0U;
constexpr int mma_rows = 16, mma_columns = 8, mma_depth = 8;
constexpr int group_lanes = 4;

struct Lane {
  int warp = static_cast<int>(threadIdx.x / warp_threads);
  int number = static_cast<int>(threadIdx.x % warp_threads);
  int g = number / group_lanes;
  int q = number % group_lanes;
};

template <class Real, int Count>
struct Operand {
  Real value[Count];

  Operand() = default;
  template <class Element>
  __device__ explicit Operand(const Element& element) {
    for (int n = 0; n < Count; ++n) value[n] = element(n);
  }
};

/// The tensor cores take only 11 bits of a float, so it goes in two parts.
template <int Count>
struct Operand<float, Count> {
  unsigned high[Count], low[Count];

  Operand() = default;
  template <class Element>
  __device__ explicit Operand(const Element& element) {
    constexpr unsigned last_bit = 1 << 13;
    for (int n = 0; n < Count; ++n) {
      const float whole = element(n);
      high[n] = (__float_as_uint(whole) + last_bit / 2) & ~(last_bit - 1);
      low[n] = __float_as_uint(whole - __uint_as_float(high[n]));
    }
  }
};

template <class Real>
using Left = Operand<Real, 4>;
template <class Real>
using Right = Operand<Real, 2>;

// The plan does not choose this variant for a GPU older than Ampere.

__device__ inline void multiply_add([[maybe_unused]] double (&sum)[4], [[maybe_unused]] const Left<double>& a,
                                    [[maybe_unused]] const Right<double>& b) {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
      : "d"(a.value[0]), "d"(a.value[1]), "d"(a.value[2]), "d"(a.value[3]), "d"(b.value[0]), "d"(b.value[1]));
#elif __CUDA_ARCH__ >= 800
  // Ampere has only this shape, which Hopper runs at half the rate.
#pragma unroll
  for (int n = 0; n < 4; ++n) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                 : "+d"(sum[n % 2 * 2]), "+d"(sum[n % 2 * 2 + 1])
                 : "d"(a.value[n]), "d"(b.value[n / 2]));
  }
#else
  __trap();
#endif
}

__device__ inline void add_tf32_product([[maybe_unused]] float (&sum)[4],
                                        [[maybe_unused]] const unsigned (&a)[4],
                                        [[maybe_unused]] const unsigned (&b)[2]) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
  __trap();
#endif
}

/// Three products of the parts have single precision. The tensor cores round towards zero, which would bias a
/// long sum, so they start from nothing each time.
__device__ inline void multiply_add(float (&sum)[4], const Left<float>& a, const Right<float>& b) {
  float terms[4] = {};
  add_tf32_product(terms, a.low, b.high);
  add_tf32_product(terms, a.high, b.low);
  add_tf32_product(terms, a.high, b.high);
  for (int n = 0; n < 4; ++n) sum[n] += terms[n];
}

}  // namespace miniapp::grid
