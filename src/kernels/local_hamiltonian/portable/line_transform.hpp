#pragma once

// These stages transform a line of length P x Q in place, in fast memory.
//
// Going backward, `spread` does Q transforms of length P, over elements Q apart, and twiddles the results.
// Then P transforms of length Q, over neighbouring elements, leave point k + P j at position k Q + j. The
// forward transform is the reverse, and ends in `collect`. Nothing needs the points in order, so they are
// never sorted.

#include "backends/unroll.hpp"
#include "kernels/local_hamiltonian/portable/fused_sticks.hpp"
#include "math/butterflies.hpp"

namespace miniapp::local {

template <int... Radices, class Body>
KOKKOS_FORCEINLINE_FUNCTION void with_one_of(int radix, const Body& body) {
  static_cast<void>(((radix == Radices && (body(std::integral_constant<int, Radices>()), true)) || ...));
}

template <class Function, class... Arguments>
using ValueOf = std::decay_t<std::invoke_result_t<Function, Arguments...>>;

/// The sphere occupies at most half of an axis, so only this many of an outer transform's elements matter.
template <int Radix>
constexpr int occupied = (Radix + 1) / 2;

/// for_each(count, body) shares out the team's lines, and calls body(line, n) for each n below count.
/// read(line, index) gives a coefficient, and at(line, position) is the line's place in shared memory.
template <class Real, class ForEach, class Read, class At>
KOKKOS_FORCEINLINE_FUNCTION void spread(const TwoStage<Real>& fft, const ForEach& for_each, const Read& read,
                                        const At& at) {
  with_one_of<MINIAPP_RADICES>(fft.outer, [&](auto radix) {
    constexpr int p = decltype(radix)::value;
    for_each(fft.inner, [&](int line, int j) {
      ValueOf<At, int, int> v[p];
      MINIAPP_UNROLL
      for (int a = 0; a < p; ++a)
        v[a] = a < occupied<p> ? read(line, a * fft.inner + j) : neutral_zero<ValueOf<At, int, int>>();
      small_dft<+1>(v);
      MINIAPP_UNROLL
      for (int k = 0; k < p; ++k) at(line, k * fft.inner + j) = k == 0 ? v[k] : v[k] * fft.twiddles[j * k];
    });
  });
}

/// write(line, index, coefficient) is called for at least the occupied indices.
template <class Real, class ForEach, class At, class Write>
KOKKOS_FORCEINLINE_FUNCTION void collect(const TwoStage<Real>& fft, const ForEach& for_each, const At& at,
                                         const Write& write) {
  with_one_of<MINIAPP_RADICES>(fft.outer, [&](auto radix) {
    constexpr int p = decltype(radix)::value;
    for_each(fft.inner, [&](int line, int j) {
      ValueOf<At, int, int> v[p];
      MINIAPP_UNROLL
      for (int k = 0; k < p; ++k)
        v[k] = k == 0 ? at(line, j) : at(line, k * fft.inner + j) * Kokkos::conj(fft.twiddles[j * k]);
      small_dft<-1>(v);
      MINIAPP_UNROLL
      for (int a = 0; a < occupied<p>; ++a) write(line, a * fft.inner + j, v[a]);
    });
  });
}

/// The stage does the inner transforms in one direction. read(line, k, j) and write(line, k, j, value) may go
/// anywhere.
template <int Sign, class Real, class ForEach, class Read, class Write>
KOKKOS_FORCEINLINE_FUNCTION void inner_stage(const TwoStage<Real>& fft, const ForEach& for_each,
                                             const Read& read, const Write& write) {
  with_one_of<MINIAPP_RADICES>(fft.inner, [&](auto radix) {
    constexpr int q = decltype(radix)::value;
    for_each(fft.outer, [&](int line, int k) {
      ValueOf<Read, int, int, int> v[q];
      MINIAPP_UNROLL
      for (int j = 0; j < q; ++j) v[j] = read(line, k, j);
      small_dft<Sign>(v);
      MINIAPP_UNROLL
      for (int j = 0; j < q; ++j) write(line, k, j, v[j]);
    });
  });
}

/// The stage does the inner transforms backward, multiplies by field(line, point), and does them forward, all
/// in registers.
template <class Real, class ForEach, class At, class Field>
KOKKOS_FORCEINLINE_FUNCTION void inner_convolution(const TwoStage<Real>& fft, const ForEach& for_each,
                                                   const At& at, const Field& field) {
  with_one_of<MINIAPP_RADICES>(fft.inner, [&](auto radix) {
    constexpr int q = decltype(radix)::value;
    for_each(fft.outer, [&](int line, int k) {
      ValueOf<Field, int, int> factors[q];
      ValueOf<At, int, int> v[q];
      MINIAPP_UNROLL
      for (int j = 0; j < q; ++j) {
        factors[j] = field(line, k + fft.outer * j);
        v[j] = at(line, k * q + j);
      }
      small_dft<+1>(v);
      MINIAPP_UNROLL
      for (int j = 0; j < q; ++j) v[j] = v[j] * factors[j];
      small_dft<-1>(v);
      MINIAPP_UNROLL
      for (int j = 0; j < q; ++j) at(line, k * q + j) = v[j];
    });
  });
}

}  // namespace miniapp::local
