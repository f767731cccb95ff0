#pragma once

#include "kernels/local_hamiltonian/portable/line_transform.hpp"
#include "kernels/local_hamiltonian/portable/stick_exchange.hpp"
#include "kernels/local_hamiltonian/portable/sticks.hpp"

namespace miniapp::local {

/// On a CPU, the convolution has a slot in each SIMD lane. Every lane does the same arithmetic, so the
/// transforms need no shuffles, and each line goes to the grid and back within the first-level cache.
///
/// With few bands a batch has fewer slots than lanes, and the lanes are filled from several sticks, or from
/// several planes, at once.
template <class Real>
class LaneConvolution {
 public:
  using Array = View<Kokkos::complex<Real>*>;

  /// The result is empty if a length has no radices. A call usually has `slots` slots in all. The
  /// convolution works in `sticks`, which it enlarges if need be.
  static std::optional<LaneConvolution> make(const Context& context, const StickMap& map,
                                             const Sticks<Real>& layout, int slots, Array& sticks);

  void operator()(Values<Real> field, Term<Real> term, Bands<Real> bands) const;

 private:
  LaneConvolution(const Context& context, const StickMap& map, const Sticks<Real>& layout, int batch_slots,
                  std::array<LinePlan<Real>, 3> axes, Array& sticks);

  ExecutionSpace m_space;
  Sticks<Real> m_layout;  ///< Its data are not used, and its slots are those of a batch.
  int m_all_sticks;
  int m_own_planes;
  std::array<LinePlan<Real>, 3> m_axes;
  std::vector<int> m_plane_places;
  std::optional<StickExchange<Real>> m_exchange;
  View<Real**> m_planes;  ///< Each thread has one.
};

}  // namespace miniapp::local
