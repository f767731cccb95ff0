#pragma once

// These stages transform a line of length P x M x Q in place, in fast memory, where it lies as P runs.
//
// Going backward, `spread` does transforms of length P that take an element from each run, and twiddles the
// results. Each run is then a transform of its own, which `middle_stage` cuts into M shorter runs in the same
// way. Last, `inner_stage` does transforms of length Q over neighbouring elements. The forward transform is
// the reverse, and ends in `collect`. Nothing needs the points in order, so they are never sorted.
//
// The stages take these functions:
//   for_each(count, body) shares out the work on a line, and calls body(n) for each n below count;
//   at(run, offset) is a place in fast memory.

#include "backends/unroll.hpp"
#include "core/divisor.hpp"
#include "math/butterflies.hpp"
#include "math/radices.hpp"

namespace miniapp::local {

/// A backward transform leaves a grid point at this offset in this run.
struct Spot {
  int point, run, offset;
};

/// A short transform's twiddles lie side by side, so that one address reaches them all. The pitch is odd, so
/// that neighbouring transforms use different banks.
constexpr int twiddle_pitch(int radix) { return radix | 1; }

/// The outer stage's twiddles come before the middle stage's.
constexpr int outer_twiddles(Radices line) { return line.middle * line.inner * twiddle_pitch(line.outer); }

/// A kernel needs fewer registers if it is compiled for no radix above `LargestRadix`.
template <class Real, int LargestRadix = std::max({MINIAPP_OUTER_RADICES})>
struct LineTransform : Radices {
  const Kokkos::complex<Real>* twiddles;
  Divisor by_outer{outer};

  KOKKOS_FORCEINLINE_FUNCTION int length() const { return outer * run_length(); }
  KOKKOS_FORCEINLINE_FUNCTION int run_length() const { return middle * inner; }

  /// Positions count through the runs laid end to end.
  KOKKOS_FORCEINLINE_FUNCTION int point_at(int position) const {
    return position / run_length() + outer * (position / inner % middle + middle * (position % inner));
  }
  KOKKOS_FORCEINLINE_FUNCTION int position_of(int point) const {
    return (point % outer * middle + point / outer % middle) * inner + point / (outer * middle);
  }

  /// The result is the spot of element j of inner transform n.
  KOKKOS_FORCEINLINE_FUNCTION Spot spot(unsigned n, int j) const {
    const int first = static_cast<int>(n), run = by_outer.divide(n);
    return {first + outer * middle * j, run, static_cast<int>(n) * inner + j};
  }

  /// The call is body(std::integral_constant<int, radix>), for a radix that is one of the Choices. They
  /// ascend.
  template <int... Choices, class Body>
  KOKKOS_FORCEINLINE_FUNCTION static void with(int radix, const Body& body) {
    bisect<0, ((Choices <= LargestRadix ? 1 : 0) + ...), Choices...>(radix, body);
  }

  template <int First, int End, int... Choices, class Body>
  KOKKOS_FORCEINLINE_FUNCTION static void bisect(int radix, const Body& body) {
    constexpr int choices[] = {Choices...}, half = (First + End) / 2, choice = choices[half];
    if constexpr (End - First == 1) {
      body(std::integral_constant<int, choice>());
    } else if (radix < choice) {
      bisect<First, half, Choices...>(radix, body);
    } else {
      bisect<half, End, Choices...>(radix, body);
    }
  }
};

/// A plan owns a transform's twiddles.
template <class Real>
class LinePlan {
 public:
  LinePlan(const ExecutionSpace& space, Radices radices) : m_view{radices, nullptr} {
    std::vector<Kokkos::complex<Real>> twiddles;
    for (const auto& [radix, run] :
         {std::pair(radices.outer, m_view.run_length()), {radices.middle, radices.inner}}) {
      for (int j = 0; j < run; ++j) {
        for (int k = 0; k < twiddle_pitch(radix); ++k)
          twiddles.emplace_back(twiddle_cosine(j * k, radix * run), twiddle_sine(j * k, radix * run));
      }
    }
    m_twiddles = upload(space, "miniapp::local_hamiltonian::twiddles", twiddles);
    m_view.twiddles = m_twiddles.data();
  }

  const LineTransform<Real>& view() const { return m_view; }

 private:
  View<Kokkos::complex<Real>*> m_twiddles;
  LineTransform<Real> m_view;
};

template <class Function, class... Arguments>
using ValueOf = std::decay_t<std::invoke_result_t<Function, Arguments...>>;

/// The sphere occupies at most half of an axis, and so only this many runs.
constexpr int occupied_runs(int outer) { return (outer + 1) / 2; }

/// read(index) gives a coefficient.
template <class Transform, class ForEach, class Read, class At>
KOKKOS_FORCEINLINE_FUNCTION void spread(const Transform& fft, const ForEach& for_each, const Read& read,
                                        const At& at) {
  using Value = ValueOf<At, int, int>;
  Transform::template with<MINIAPP_OUTER_RADICES>(fft.outer, [&](auto radix) {
    constexpr int p = decltype(radix)::value;
    for_each(fft.run_length(), [&](int j) {
      Value v[p];
      MINIAPP_UNROLL
      for (int a = 0; a < p; ++a)
        v[a] = a < occupied_runs(p) ? read(a * fft.run_length() + j) : neutral_zero<Value>();
      small_dft<+1>(v);
      const auto* const twiddles = fft.twiddles + j * twiddle_pitch(p);
      // For all that the compiler knows, a store changes the twiddles. So each is loaded a store ahead.
      auto next = twiddles[1];
      at(0, j) = v[0];
      MINIAPP_UNROLL
      for (int k = 1; k < p; ++k) {
        const auto twiddle = next;
        if (k + 1 < p) next = twiddles[k + 1];
        at(k, j) = v[k] * twiddle;
      }
    });
  });
}

/// write(index, coefficient) is called for the occupied runs.
template <class Transform, class ForEach, class At, class Write>
KOKKOS_FORCEINLINE_FUNCTION void collect(const Transform& fft, const ForEach& for_each, const At& at,
                                         const Write& write) {
  Transform::template with<MINIAPP_OUTER_RADICES>(fft.outer, [&](auto radix) {
    constexpr int p = decltype(radix)::value;
    for_each(fft.run_length(), [&](int j) {
      ValueOf<At, int, int> v[p];
      const auto* const twiddles = fft.twiddles + j * twiddle_pitch(p);
      MINIAPP_UNROLL
      for (int k = 0; k < p; ++k) v[k] = k == 0 ? at(k, j) : at(k, j) * Kokkos::conj(twiddles[k]);
      small_dft<-1>(v);
      constexpr int occupied = occupied_runs(p);
      MINIAPP_UNROLL
      for (int a = 0; a < occupied; ++a) write(a * fft.run_length() + j, v[a]);
    });
  });
}

/// It does nothing to a line of two stages.
template <int Sign, class Transform, class ForEach, class At>
KOKKOS_FORCEINLINE_FUNCTION void middle_stage(const Transform& fft, const ForEach& for_each, const At& at) {
  if (fft.middle == 1) return;
  Transform::template with<MINIAPP_MIDDLE_RADICES>(fft.middle, [&](auto radix) {
    constexpr int m = decltype(radix)::value;
    for_each(fft.outer * fft.inner, [&](unsigned n) {
      const int run = fft.by_outer.divide(n), j = static_cast<int>(n);
      const auto* const twiddles = fft.twiddles + outer_twiddles(fft) + j * twiddle_pitch(m);
      ValueOf<At, int, int> v[m];
      MINIAPP_UNROLL
      for (int k = 0; k < m; ++k) {
        v[k] = at(run, k * fft.inner + j);
        if (Sign < 0 && k > 0) v[k] = v[k] * Kokkos::conj(twiddles[k]);
      }
      small_dft<Sign>(v);
      MINIAPP_UNROLL
      for (int k = 0; k < m; ++k) at(run, k * fft.inner + j) = Sign > 0 && k > 0 ? v[k] * twiddles[k] : v[k];
    });
  });
}

/// read(spot) and write(spot, value) may go anywhere.
template <int Sign, class Transform, class ForEach, class Read, class Write>
KOKKOS_FORCEINLINE_FUNCTION void inner_stage(const Transform& fft, const ForEach& for_each, const Read& read,
                                             const Write& write) {
  Transform::template with<MINIAPP_RADICES>(fft.inner, [&](auto radix) {
    constexpr int q = decltype(radix)::value;
    for_each(fft.outer * fft.middle, [&](int n) {
      ValueOf<Read, Spot> v[q];
      MINIAPP_UNROLL
      for (int j = 0; j < q; ++j) v[j] = read(fft.spot(n, j));
      small_dft<Sign>(v);
      MINIAPP_UNROLL
      for (int j = 0; j < q; ++j) write(fft.spot(n, j), v[j]);
    });
  });
}

// With these two, the inner stage reads or writes its own place in fast memory.

template <class At>
KOKKOS_FORCEINLINE_FUNCTION auto reading(const At& at) {
  return [at](Spot spot) { return at(spot.run, spot.offset); };
}
template <class At>
KOKKOS_FORCEINLINE_FUNCTION auto writing(const At& at) {
  return [at](Spot spot, const ValueOf<At, int, int>& value) { at(spot.run, spot.offset) = value; };
}

/// The stage does the inner transforms backward, multiplies by field(point), and does them forward, all in
/// registers.
template <class Transform, class ForEach, class At, class Field>
KOKKOS_FORCEINLINE_FUNCTION void inner_convolution(const Transform& fft, const ForEach& for_each,
                                                   const At& at, const Field& field) {
  Transform::template with<MINIAPP_RADICES>(fft.inner, [&](auto radix) {
    constexpr int q = decltype(radix)::value;
    for_each(fft.outer * fft.middle, [&](int n) {
      ValueOf<Field, int> factors[q];
      ValueOf<At, int, int> v[q];
      MINIAPP_UNROLL
      for (int j = 0; j < q; ++j) {
        factors[j] = field(fft.spot(n, j).point);
        v[j] = reading(at)(fft.spot(n, j));
      }
      small_dft<+1>(v);
      MINIAPP_UNROLL
      for (int j = 0; j < q; ++j) v[j] = v[j] * factors[j];
      small_dft<-1>(v);
      MINIAPP_UNROLL
      for (int j = 0; j < q; ++j) writing(at)(fft.spot(n, j), v[j]);
    });
  });
}

}  // namespace miniapp::local
