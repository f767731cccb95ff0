#pragma once

#include <memory>

#include "core/kernel.hpp"
#include "math/lattice.hpp"
#include "miniapp/plane_waves.hpp"

namespace miniapp::local {

/// Values holds a number for each grid point, plane wave or band. An optional one may be empty.
template <class Real>
using Values = Unmanaged<const Real*>;

template <class Real>
using BandRows = Unmanaged<Kokkos::complex<Real>**>;

/// The result is the `count` rows from `first` on. An array with no rows stays so.
template <class Rows>
Rows some_rows(const Rows& rows, std::int64_t first, std::int64_t count) {
  return rows.extent(0) == 0 ? rows : Rows(rows.data() + first * rows.extent(1), count, rows.extent(1));
}

/// Bands holds consecutive bands, a row each, and the rows that their results go to.
template <class Real>
struct Bands {
  Unmanaged<const Kokkos::complex<Real>**> in;
  BandRows<Real> out = {};

  KOKKOS_FORCEINLINE_FUNCTION int count() const { return in.extent_int(0); }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t waves() const { return in.extent(1); }

  Bands part(int first, int most) const {
    const int rows = std::min(most, count() - first);
    return {some_rows(in, first, rows), some_rows(out, first, rows)};
  }
  Bands into(const BandRows<Real>& other) const { return {in, other}; }
};

/// A Term says what surrounds F[field phi] in reciprocal space. Each table is optional, with a number per
/// plane wave.
template <class Real>
struct Term {
  Values<Real> kinetic = {};  ///< With this table, the output also gains kinetic phi.
  /// With this table, the term is (1/2) momentum F[field momentum phi], and it adds to the output instead of
  /// overwriting it.
  Values<Real> momentum = {};
};

template <class Real>
struct SpinFields {
  Values<Real> v, bx, by, bz;

  /// `mix` multiplies a spinor by the fields' matrix at a point.
  KOKKOS_FORCEINLINE_FUNCTION void mix(std::int64_t point, Kokkos::complex<Real>& up,
                                       Kokkos::complex<Real>& down) const {
    const Kokkos::complex<Real> flip(bx[point], by[point]), old_up = up, old_down = down;
    const Real scalar = v[point], along_z = bz[point];
    up = (scalar + along_z) * old_up + Kokkos::conj(flip) * old_down;
    down = (scalar - along_z) * old_down + flip * old_up;
  }
};

template <class Real>
struct InterstitialFields {
  Values<Real> step_times_v, step, inverse_mass;
  std::array<Values<Real>, 3> momenta;
};

/// Each variant of the local Hamiltonian implements this.
template <class Real>
class Engine {
 public:
  using Complex = Kokkos::complex<Real>;

  virtual ~Engine() = default;

  virtual Variant variant() const = 0;
  virtual void convolve(Values<Real> field, Term<Real> term, Bands<Real> bands) = 0;
  virtual void spinors(SpinFields<Real> fields, Values<Real> kinetic, Bands<Real> bands) = 0;
  /// `bands.out` receives the Hamiltonian.
  virtual void interstitial(InterstitialFields<Real> fields, Bands<Real> bands, BandRows<Real> overlap) = 0;
  /// `add_density` adds scale occupation |phi|^2 to rho.
  virtual void add_density(Values<Real> occupations, Real scale, Bands<Real> bands, Unmanaged<Real*> rho) = 0;
};

// The context's ranks are the members of a band group.
template <class Real>
std::unique_ptr<Engine<Real>> make_parent_engine(const Context& context, const PlaneWaves& waves);
template <class Real>
std::unique_ptr<Engine<Real>> make_batched_engine(const Context& context, const PlaneWaves& waves, int bands,
                                                  Variant variant);

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real squared_modulus(const Kokkos::complex<Real>& z) {
  return z.real() * z.real() + z.imag() * z.imag();
}

}  // namespace miniapp::local
