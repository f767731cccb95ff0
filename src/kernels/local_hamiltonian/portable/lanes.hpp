#pragma once

#include "kernels/local_hamiltonian/portable/fused.hpp"

namespace miniapp::local {

/// On a CPU, the convolution has a slot in each SIMD lane. Every lane does the same arithmetic, so the
/// transforms need no shuffles, and each line goes to the grid and back within the first-level cache.
template <class Real>
class LaneConvolution {
 public:
  /// The result is empty if a length has no two-stage transform, or if `slots` would leave nearly all the
  /// lanes idle.
  static std::optional<LaneConvolution> make(const ExecutionSpace& space, const Sticks<Real>& sticks,
                                             int slots);

  void operator()(Values<Real> field, Term<Real> term, Bands<Real> bands) const;

 private:
  LaneConvolution(const ExecutionSpace& space, const Sticks<Real>& sticks,
                  std::array<TwoStagePlan<Real>, 3> axes);

  ExecutionSpace m_space;
  Sticks<Real> m_layout;  ///< Its data are not used.
  std::array<TwoStagePlan<Real>, 3> m_axes;
  View<Real*> m_sticks;
  View<Real**> m_planes;  ///< Each thread has one.
};

}  // namespace miniapp::local
