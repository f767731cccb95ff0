#pragma once

#include "miniapp/band_groups.hpp"
#include "miniapp/plane_waves.hpp"

namespace miniapp {

/// This plan applies SIRIUS's local operator to plane-wave bands, in Hartree atomic units. Real is float or
/// double.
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

  /// In this form a rank holds nothing but its own: arrays have its group's rows and its own waves, and
  /// fields its planes. `waves` is its share among the group's members, who make every call together. `bands`
  /// is the group's usual number. All the groups call `subspace_matrix` together, and its rows are all their
  /// bands.
  LocalHamiltonian(const Context& context, const BandGroups& groups, const PlaneWaves& waves, int bands,
                   Variant variant = Variant::best);

  Variant variant() const;
  /// `apply_spinors` and `density` use this variant.
  Variant unfused_variant() const;

  /// The result is out = T phi + F[V phi].
  void apply(const Field& v, const Input& bands, const Output& out);
  /// The result is out = F[V phi].
  void apply_potential(const Field& v, const Input& bands, const Output& out);

  /// In one collinear spin channel, the potential is V + Bz for `spin` = +1, and V - Bz for -1.
  void apply_collinear(const Field& v, const Field& bz, int spin, const Input& bands, const Output& out);

  /// Each non-collinear spinor is a row u and then a row d. The bands must be complex. The results are
  /// u' = T u + F[(V + Bz) u + (Bx - i By) d], and d' = T d + F[(V - Bz) d + (Bx + i By) u].
  void apply_spinors(const Field& v, const std::array<Field, 3>& b, const Input& spinors, const Output& out);

  /// The LAPW interstitial operators have a step function Th, and need complex bands. The results are
  /// overlap = F[Th phi], and hamiltonian = F[(Th V) phi] + (1/2) sum_a (G + k)_a F[Th (G + k)_a phi].
  /// @param inverse_mass  takes the place of Th in that last sum, for a scalar-relativistic run. It may be
  ///                      empty.
  void apply_interstitial(const Field& step_times_v, const Field& step, const Input& bands,
                          const Output& hamiltonian, const Output& overlap, const Field& inverse_mass = {});

  /// The density rho(r) is the sum over this rank's bands of occupation |phi(r)|^2 / volume. No occupation
  /// may be negative.
  void density(const View<const Real*>& occupations, const Input& bands, const View<Real*>& rho);

  /// The result is matrix(a, b) = <left_a | right_b>, for every a and for this rank's b.
  void subspace_matrix(const Input& left, const Input& right, const Matrix& matrix);

 private:
  struct State;
  std::shared_ptr<State> m_state;
};

}  // namespace miniapp
