#pragma once

#include "backends/unroll.hpp"
#include "kernels/constraints/portable/small_groups.hpp"

namespace miniapp::constraints {

/// LINCS runs here on one small group, or on a SIMD register of them. Every loop unrolls.
///
/// With s = (w_i + w_j)^(-1/2) and r a bond's direction, the formulas are shortest in u = s r.
template <Shape Kind, class T>
struct GroupInRegisters {
  using Real = ScalarOf<T>;
  static constexpr bool triangle = Kind == Shape::triangle;
  static constexpr int bonds = bonds_of(Kind);
  static constexpr int atoms = atoms_of(Kind);

  /// Bond b joins atom first(b) to atom second(b).
  static constexpr int first(int b) { return triangle && b == 2 ? 1 : 0; }
  static constexpr int second(int b) { return triangle && b == 2 ? 2 : b + 1; }

  T inverse_mass[atoms];
  T length[bonds];
  T shift[atoms][3];  ///< `solve` leaves here what to add to each atom's `moved`.

  /// before(atom, axis) and moved(atom, axis) read the inputs. fault(cause, bond, margin) is called if some
  /// lane of the margin is negative or NaN.
  template <class Before, class Moved, class Fault>
  KOKKOS_FORCEINLINE_FUNCTION void solve(const Step<Real>& step, const Before& before, const Moved& moved,
                                         const Fault& fault) {
    T bond[bonds][3];
    T q[bonds];
    MINIAPP_UNROLL
    for (int b = 0; b < bonds; ++b) {
      for (int a = 0; a < 3; ++a) {
        m_u[b][a] = before(first(b), a) - before(second(b), a);
        bond[b][a] = moved(first(b), a) - moved(second(b), a);
      }
      step.to_minimum_image(m_u[b]);
      if (!step.projecting) step.to_minimum_image(bond[b]);
      m_s[b] = inverse_sqrt(inverse_mass[first(b)] + inverse_mass[second(b)]);
      const T scale = m_s[b] * inverse_sqrt(dot(m_u[b], m_u[b]));
      for (int a = 0; a < 3; ++a) m_u[b][a] = m_u[b][a] * scale;
      q[b] = dot(m_u[b], bond[b]);
      if (!step.projecting) q[b] = q[b] - m_s[b] * length[b];
      m_total[b] = T(0);
    }
    couple();
    const T margin = expand(step.settings.expansion_order, q);
    if (!all_at_most(T(0), margin)) fault(LincsFault::Cause::diverged, 0, margin);

    const int corrections = step.corrections();
    MINIAPP_NO_UNROLL
    for (int iteration = 0; iteration < corrections; ++iteration) {
      MINIAPP_UNROLL
      for (int b = 0; b < bonds; ++b) {
        T now[3];
        for (int a = 0; a < 3; ++a) now[a] = bond[b][a] + (shift[first(b)][a] - shift[second(b)][a]);
        const T squared = length[b] * length[b];
        const T p_squared = squared + squared - dot(now, now);
        const T room = p_squared - T(Real(least_projection_squared)) * squared;
        if (!all_at_most(T(0), room)) fault(LincsFault::Cause::turned, b, room);
        q[b] = m_s[b] * (length[b] - Kokkos::sqrt(Kokkos::max(p_squared, T(0))));
      }
      if (step.settings.iterations > 0) expand(step.settings.expansion_order, q);
    }
  }

  /// The sums gain `weight` times the sum of d L r r^T.
  KOKKOS_FORCEINLINE_FUNCTION void add_virial(T* sums, const T& weight) const {
    MINIAPP_UNROLL
    for (int b = 0; b < bonds; ++b) {
      const T inverse_s = m_s[b] * (inverse_mass[first(b)] + inverse_mass[second(b)]);
      add_to_virial(sums, weight * length[b] * m_total[b] * inverse_s, m_u[b]);
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void couple() {
    MINIAPP_UNROLL
    for (int b = 0; b < bonds; ++b) {
      MINIAPP_UNROLL
      for (int e = b + 1; e < bonds; ++e) {
        const bool opposed = second(b) == first(e);
        const T w = inverse_mass[first(b) == first(e) ? first(b) : second(b)];
        m_coupling[b][e] = m_coupling[e][b] = (opposed ? w : -w) * dot(m_u[b], m_u[e]);
      }
    }
  }

  /// `expand` adds q + A q + A^2 q + ... to the total and updates the shifts. The result is negative if the
  /// terms grow.
  KOKKOS_FORCEINLINE_FUNCTION T expand(int order, T (&q)[bonds]) {
    T margin(0);
    for (int b = 0; b < bonds; ++b) {
      m_total[b] = m_total[b] + q[b];
      margin = margin + T(Real(most_growth)) * q[b] * q[b];
    }
    const int terms = bonds == 1 ? 0 : (triangle ? 2 : 1) * order;
    MINIAPP_NO_UNROLL
    for (int term = 0; term < terms; ++term) {
      T next[bonds];
      MINIAPP_UNROLL
      for (int b = 0; b < bonds; ++b) {
        next[b] = T(Real(-0.0));
        for (int e = 0; e < bonds; ++e) {
          if (e != b) next[b] = next[b] + m_coupling[b][e] * q[e];
        }
        m_total[b] = m_total[b] + next[b];
      }
      for (int b = 0; b < bonds; ++b) q[b] = next[b];
    }
    for (int b = 0; b < bonds; ++b) margin = margin - q[b] * q[b];

    MINIAPP_UNROLL
    for (int atom = 0; atom < atoms; ++atom) {
      for (int a = 0; a < 3; ++a) shift[atom][a] = T(Real(-0.0));
      MINIAPP_UNROLL
      for (int b = 0; b < bonds; ++b) {
        if (atom != first(b) && atom != second(b)) continue;
        const T along = (atom == first(b) ? -m_total[b] : m_total[b]) * inverse_mass[atom];
        for (int a = 0; a < 3; ++a) shift[atom][a] = shift[atom][a] + along * m_u[b][a];
      }
    }
    return margin;
  }

  T m_s[bonds];
  T m_u[bonds][3];
  T m_coupling[bonds][bonds];
  T m_total[bonds];  ///< L / s
};

}  // namespace miniapp::constraints
