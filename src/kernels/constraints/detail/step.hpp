#pragma once

// Every LINCS kernel is given a Step for each call.

#include "core/pack.hpp"
#include "math/box.hpp"
#include "miniapp/constraints.hpp"

namespace miniapp::constraints {

/// A bond of length d has turned by more than 30 degrees if p^2 = 2 d^2 - |bond|^2 is below this times d^2.
constexpr double least_projection_squared = 0.75;

/// The series diverges if the squared norm of its last term is over this times that of its first. The matrix
/// is symmetric, so a convergent series never grows.
constexpr double most_growth = 1.01;

constexpr int virial_components = 6;
constexpr int virial_row = 8;

template <class Real>
using Virial = Sums<Real, virial_components>;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION void add_to_virial(T* sums, const T& factor, const T (&direction)[3]) {
  const T scaled[3] = {factor * direction[0], factor * direction[1], factor * direction[2]};
  add_outer_product(sums, scaled, direction);
}

/// The sum of these over a group is positive if its series diverges.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real growth_of(Real first_term, Real last_term) {
  return last_term * last_term - Real(most_growth) * first_term * first_term;
}

/// Two constraints that share an atom, at these ends of theirs, are coupled with this sign.
constexpr int coupling_sign(int end, int other_end) { return end == other_end ? -1 : 1; }

/// The log keeps the lowest faulty pair of atoms for each LincsFault::Cause, so that the report does not
/// depend on timing.
struct FaultLog {
  static constexpr std::uint64_t none = ~std::uint64_t{0};
  static constexpr int causes = 2;
  /// An entry holds the lower atom's number above the higher one's.
  static constexpr unsigned atom_bits = 32;
  static constexpr unsigned atom_mask = 0xffffffffU;
  Unmanaged<std::uint64_t*> first;

  KOKKOS_INLINE_FUNCTION void record(LincsFault::Cause cause, int i, int j) const {
    const auto low = static_cast<std::uint64_t>(Kokkos::min(i, j));
    const auto high = static_cast<std::uint64_t>(Kokkos::max(i, j));
    Kokkos::atomic_min(&first[static_cast<int>(cause)], low << atom_bits | high);
  }
};

template <class Real>
struct Step {
  Box<Real> box;
  LincsSettings settings;
  /// If it is set, `moved` holds velocities, whose parts along the bonds are to be removed.
  bool projecting;
  Unmanaged<const Real*> before;  ///< These positions give the bonds' directions.
  Unmanaged<Real*> moved;
  Unmanaged<Real*> velocities;  ///< It may be empty.
  Real inverse_dt;
  Unmanaged<double**> virial_rows;  ///< It has a row per team, or none.
  FaultLog faults;

  KOKKOS_FORCEINLINE_FUNCTION bool with_velocities() const { return velocities.size() > 0; }
  KOKKOS_FORCEINLINE_FUNCTION bool with_virial() const { return virial_rows.extent(0) > 0; }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void to_minimum_image(T (&d)[3]) const {
    box.to_minimum_image(d, [](const T& x) { return nearest_whole(x); });
  }

  /// Without iterations one correction still runs, as far as its test of the bonds' angles.
  KOKKOS_FORCEINLINE_FUNCTION int corrections() const {
    return projecting ? 0 : Kokkos::max(settings.iterations, 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION void moved_bond(std::array<int, 2> pair, Real (&bond)[3]) const {
    difference(moved.data(), pair, bond);
    if (!projecting) to_minimum_image(bond);
  }

  /// `u` receives s times the bond's direction r, and the result is s (r . bond - length).
  KOKKOS_FORCEINLINE_FUNCTION Real start(std::array<int, 2> pair, Real s, Real length, Real (&u)[3],
                                         Real (&bond)[3]) const {
    difference(before.data(), pair, u);
    moved_bond(pair, bond);
    to_minimum_image(u);
    const Real scale = s * inverse_sqrt(dot(u, u));
    for (int a = 0; a < 3; ++a) u[a] *= scale;
    return dot(u, bond) - (projecting ? 0 : s * length);
  }

  /// The result is d - p, with p^2 = 2 d^2 - |bond|^2. A bond that has turned too far is logged.
  KOKKOS_FORCEINLINE_FUNCTION Real shortfall(const std::array<int, 2>& pair, Real length,
                                             const Real (&bond)[3]) const {
    const Real p_squared = 2 * length * length - dot(bond, bond);
    if (!(p_squared >= Real(least_projection_squared) * length * length))
      faults.record(LincsFault::Cause::turned, pair[0], pair[1]);
    return length - Kokkos::sqrt(Kokkos::max(p_squared, Real(0)));
  }

  /// In this form all the team's threads give their own sums.
  KOKKOS_FORCEINLINE_FUNCTION void store_virial(const Team& team, Virial<Real> sums) const {
    team.team_reduce(Kokkos::Sum<Virial<Real>>(sums));
    if (team.team_rank() == 0) store_virial(team.league_rank(), sums);
  }

  /// A row receives a team's sum of d L r r^T, scaled to a virial.
  template <class Sum>
  KOKKOS_INLINE_FUNCTION void store_virial(std::int64_t row, const Sum& sum) const {
    const double scale = 0.5 * inverse_dt * inverse_dt;
    for (int k = 0; k < virial_components; ++k) virial_rows(row, k) = scale * sum[k];
  }

  KOKKOS_FORCEINLINE_FUNCTION static void difference(const Real* vectors, std::array<int, 2> pair,
                                                     Real (&d)[3]) {
    for (int a = 0; a < 3; ++a)
      d[a] = vectors[3 * std::int64_t{pair[0]} + a] - vectors[3 * std::int64_t{pair[1]} + a];
  }
};

/// A solver constrains some of a topology's coupled groups.
template <class Real>
class Solver {
 public:
  virtual ~Solver() = default;

  virtual std::int64_t virial_rows() const = 0;
  virtual void apply(const Step<Real>& step) = 0;
  /// `find_faults` logs the faults that `apply` leaves to be worked out on demand.
  virtual void find_faults(const FaultLog& /*faults*/) {}
};

template <class Real>
using Solvers = std::vector<std::unique_ptr<Solver<Real>>>;

}  // namespace miniapp::constraints
