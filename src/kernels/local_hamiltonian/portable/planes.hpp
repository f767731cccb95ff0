#pragma once

#include "kernels/local_hamiltonian/portable/sticks.hpp"

namespace miniapp::local {

/// The middle of a tuned operation takes sticks that have been transformed along axis 0 out to the grid and
/// back. It transforms the occupied rows, and then every column.
template <class Real>
class Planes {
 public:
  virtual ~Planes() = default;

  /// Each acts on at least the first `slots` slots.
  virtual void convolve(Values<Real> field, int slots) const = 0;
  virtual void mix_spinors(SpinFields<Real> fields, int slots) const = 0;
  virtual void add_squares(Real scale, int slots, Unmanaged<Real*> rho) const = 0;
};

/// The FFT library takes any lengths.
template <class Real>
std::unique_ptr<Planes<Real>> make_library_planes(const ExecutionSpace& space, const Sticks<Real>& sticks);

/// Only a GPU has these. The result is null unless both lengths have radices.
template <class Real>
std::unique_ptr<Planes<Real>> make_fused_planes(const Context& context, const Sticks<Real>& sticks);

}  // namespace miniapp::local
