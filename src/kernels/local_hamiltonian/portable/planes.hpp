#pragma once

// The middle of a tuned operation takes sticks that have been transformed along axis 0 out to the grid and
// back.

#include "backends/fft.hpp"
#include "kernels/local_hamiltonian/portable/fused_sticks.hpp"

namespace miniapp::local {

/// The FFT library transforms the occupied rows, then every column. A GPU has all the planes of a batch in
/// memory at once. A CPU thread has one at a time, which stays in its cache.
template <class Real>
class LibraryPlanes {
 public:
  using Complex = Kokkos::complex<Real>;

  /// With `fuse`, convolve does the columns in one kernel where their length allows.
  LibraryPlanes(const ExecutionSpace& space, const Sticks<Real>& sticks, bool fuse);

  /// Each acts on at least the first `slots` slots.
  void convolve(Values<Real> field, int slots) const;
  void mix_spinors(SpinFields<Real> fields, int slots) const;
  void add_squares(Real scale, int slots, Unmanaged<Real*> rho) const;

 private:
  /// `for_each_chunk` calls work(chunk) for chunks of `run` slots that cover the batch.
  template <class Work>
  void for_each_chunk(int slots, int run, const Work& work) const;

  ExecutionSpace m_space;
  Sticks<Real> m_sticks;
  int m_planes;  ///< A stack has this many.
  View<Complex**> m_stacks;
  backend::Fft<Real> m_rows;
  backend::Fft<Real> m_columns;
  std::optional<TwoStagePlan<Real>> m_fused;
};

}  // namespace miniapp::local
