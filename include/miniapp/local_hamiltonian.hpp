#pragma once

#include "miniapp/context.hpp"
#include "miniapp/plane_waves.hpp"

namespace miniapp {

/// SIRIUS's local operator on plane-wave bands, in Hartree atomic units. Real is float or double.
///
/// Below, T = |G + k|^2 / 2, and F[V phi] is the band phi(r) = sum_G phi(G) exp(i G . r) multiplied by a real
/// field on the grid and transformed back. Outputs are overwritten and must not overlap inputs. A rank owns a
/// range of the bands, and touches no other rows.
template <class Real>
class LocalHamiltonian {
 public:
  using Complex = Kokkos::complex<Real>;
  using Field = View<const Real*>;
  using Input = View<const Complex**>;  ///< a row of coefficients per band
  using Output = View<Complex**>;
  using Matrix = Kokkos::View<Complex**, Kokkos::LayoutLeft, ExecutionSpace::memory_space>;

  /// `bands` is the usual number of rows in a call, which sizes the batches. A call may have any number.
  LocalHamiltonian(const Context& context, const PlaneWaves& waves, int bands,
                   Variant variant = Variant::best);

  Variant variant() const;
  /// The variant behind apply_spinors and density.
  Variant unfused_variant() const;

  /// out = T phi + F[V phi].
  void apply(const Field& v, const Input& bands, const Output& out);
  /// out = F[V phi].
  void apply_potential(const Field& v, const Input& bands, const Output& out);

  /// One collinear spin channel: V + Bz for `spin` = +1, and V - Bz for -1.
  void apply_collinear(const Field& v, const Field& bz, int spin, const Input& bands, const Output& out);

  /// Non-collinear spinors, each a row u and then a row d. For complex bands only.
  /// u' = T u + F[(V + Bz) u + (Bx - i By) d], and d' = T d + F[(V - Bz) d + (Bx + i By) u].
  void apply_spinors(const Field& v, const std::array<Field, 3>& b, const Input& spinors, const Output& out);

  /// The LAPW interstitial operators, with step function Th. For complex bands only.
  /// overlap = F[Th phi], and hamiltonian = F[(Th V) phi] + (1/2) sum_a (G + k)_a F[Th (G + k)_a phi].
  /// @param inverse_mass  takes the place of Th in that last sum, for a scalar-relativistic run; may be empty
  void apply_interstitial(const Field& step_times_v, const Field& step, const Input& bands,
                          const Output& hamiltonian, const Output& overlap, const Field& inverse_mass = {});

  /// rho(r) = sum over this rank's bands of occupation |phi(r)|^2 / volume. No occupation may be negative.
  void density(const View<const Real*>& occupations, const Input& bands, const View<Real*>& rho);

  /// matrix(a, b) = <left_a | right_b>, for every a and for this rank's b.
  void subspace_matrix(const Input& left, const Input& right, const Matrix& matrix);

 private:
  struct State;
  std::shared_ptr<State> m_state;
};

}  // namespace miniapp
