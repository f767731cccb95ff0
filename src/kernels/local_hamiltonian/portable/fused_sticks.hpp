#pragma once

// These transforms are fused with the work around them. The portable GPU kernels below use them.

#include <optional>

#include "kernels/local_hamiltonian/portable/sticks.hpp"
#include "math/butterflies.hpp"

namespace miniapp::local {

/// A transform of length outer x inner is done in two stages of short transforms.
template <class Real>
struct TwoStage {
  int outer;
  int inner;
  const Kokkos::complex<Real>* twiddles;  ///< exp(2 pi i k / length)

  KOKKOS_FORCEINLINE_FUNCTION int length() const { return outer * inner; }
  /// A backward transform leaves this grid point at a position.
  KOKKOS_FORCEINLINE_FUNCTION int point_at(int position) const {
    return position / inner + outer * (position % inner);
  }
  KOKKOS_FORCEINLINE_FUNCTION int position_of(int point) const {
    return point % outer * inner + point / outer;
  }
};

/// Short transforms of these lengths are compiled. They reach most lengths made of 2, 3 and 5, up to 256.
#define MINIAPP_RADICES 2, 3, 4, 5, 6, 8, 9, 10, 12, 15, 16

template <class Real>
class TwoStagePlan {
 public:
  /// The result is empty if the length is no product of two radices.
  static std::optional<TwoStagePlan> make(const ExecutionSpace& space, int length) {
    for (const int outer : {MINIAPP_RADICES}) {
      for (const int inner : {MINIAPP_RADICES}) {
        if (inner <= outer && outer * inner == length) return TwoStagePlan(space, outer, inner);
      }
    }
    return std::nullopt;
  }

  const TwoStage<Real>& view() const { return m_view; }

 private:
  TwoStagePlan(const ExecutionSpace& space, int outer, int inner) {
    std::vector<Kokkos::complex<Real>> twiddles;
    for (int k = 0; k < outer * inner; ++k)
      twiddles.emplace_back(twiddle_cosine(k, outer * inner), twiddle_sine(k, outer * inner));
    m_twiddles = upload(space, "miniapp::local_hamiltonian::twiddles", twiddles);
    m_view = {outer, inner, m_twiddles.data()};
  }

  View<Kokkos::complex<Real>*> m_twiddles;
  TwoStage<Real> m_view{};
};

/// The kernel packs the bands and transforms the sticks backward.
template <class Real>
void pack_and_transform(const ExecutionSpace& space, const TwoStage<Real>& fft, const Sticks<Real>& sticks,
                        const Packing<Real>& packing);

/// The kernel transforms the sticks forward, and keeps only the part that the sphere occupies.
template <class Real>
void transform_and_prune(const ExecutionSpace& space, const TwoStage<Real>& fft, const Sticks<Real>& sticks);

/// The kernel transforms backward, multiplies by the field, and transforms forward again, along axis 1 of
/// stacks laid out as [axis 1][plane][axis 2]. It reads and writes only the occupied start of that axis.
template <class Real>
void convolve_lines(const ExecutionSpace& space, const TwoStage<Real>& fft, const Sticks<Real>& sticks,
                    Values<Real> field, const Unmanaged<Kokkos::complex<Real>*>& stacks);

}  // namespace miniapp::local
