#pragma once

#include <memory>

#include "core/kernel.hpp"
#include "math/lattice.hpp"
#include "miniapp/plane_waves.hpp"

namespace miniapp::local {

/// Consecutive bands, and where their results go.
template <class Real>
struct Bands {
  const Kokkos::complex<Real>* in;
  Kokkos::complex<Real>* out;
  int count;
  std::int64_t waves;

  Bands part(int first, int most) const {
    return {in + first * waves, out ? out + first * waves : nullptr, std::min(most, count - first), waves};
  }
  Bands into(Kokkos::complex<Real>* other) const { return {in, other, count, waves}; }
};

/// What surrounds F[field phi] in reciprocal space. Each table has a number per plane wave, or is null.
template <class Real>
struct Term {
  const Real* kinetic = nullptr;  ///< adds kinetic phi
  /// Makes the term (1/2) momentum F[field momentum phi], and adds it to the output instead of overwriting.
  const Real* momentum = nullptr;
};

template <class Real>
struct SpinFields {
  const Real *v, *bx, *by, *bz;
};

template <class Real>
struct InterstitialFields {
  const Real *step_times_v, *step, *inverse_mass;
  std::array<const Real*, 3> momenta;
};

/// A variant of the local Hamiltonian.
template <class Real>
class Engine {
 public:
  using Complex = Kokkos::complex<Real>;

  virtual ~Engine() = default;

  virtual Variant variant() const = 0;
  virtual void convolve(const Real* field, Term<Real> term, Bands<Real> bands) = 0;
  virtual void spinors(SpinFields<Real> fields, const Real* kinetic, Bands<Real> bands) = 0;
  /// `bands.out` receives the Hamiltonian.
  virtual void interstitial(InterstitialFields<Real> fields, Bands<Real> bands, Complex* overlap) = 0;
  /// Adds scale occupation |phi|^2 to rho.
  virtual void add_density(const Real* occupations, Real scale, Bands<Real> bands, Real* rho) = 0;
};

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
