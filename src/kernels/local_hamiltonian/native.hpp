#pragma once

#include "kernels/local_hamiltonian/portable/sticks.hpp"

namespace miniapp::local {

/// The native variant replaces the middle of `portable`'s convolution. It takes sticks that have been
/// transformed along axis 0 out to the grid, multiplies them by a field, and brings them back.
template <class Real>
class NativePlanes {
 public:
  virtual ~NativePlanes() = default;

  /// The plan calls this once in each of its own calls, before the first batch.
  virtual void set_field(Values<Real> field) = 0;
  /// `convolve` acts on at least the first `slots` slots.
  virtual void convolve(int slots) = 0;
};

/// A back end's folder defines this for float and double. It returns null for a grid that the native variant
/// cannot take, and the plan then runs `portable`.
template <class Real>
std::unique_ptr<NativePlanes<Real>> make_native_planes(const Context& context, const Sticks<Real>& sticks);

}  // namespace miniapp::local
