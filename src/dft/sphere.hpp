#pragma once

#include "core/kernel.hpp"
#include "math/lattice.hpp"
#include "math/wave_shares.hpp"
#include "miniapp/structure.hpp"

namespace miniapp::dft {

using Complex = Kokkos::complex<double>;
using Field = View<double*>;      ///< A field lies on the grid.
using Spectrum = View<Complex*>;  ///< A spectrum lies on a Sphere.

/// A sphere gives kernels a rank's plane waves of a real function, which has one of each pair +-G.
class Sphere {
 public:
  /// The sphere has only `some` of the waves.
  Sphere(const ExecutionSpace& space, const PlaneWaves& waves, Range some)
      : m_miller(
            upload(space, "miniapp::dft::miller",
                   std::vector(waves.miller().begin() + some.begin, waves.miller().begin() + some.end))) {
    if (const int origin = find_wave(waves, {}); origin >= some.begin && origin < some.end)
      m_origin = origin - static_cast<int>(some.begin);
    set_cell(waves.cell());
    for (const auto& g : waves.miller())
      m_reach = std::max({m_reach, std::abs(g[0]), std::abs(g[1]), std::abs(g[2])});
  }

  /// `place_atoms` tabulates the factors that `phase` needs. The same waves stretch to fit the structure's
  /// cell.
  void place_atoms(const ExecutionSpace& space, const Structure& structure) {
    set_cell(structure.cell);
    std::vector<Complex> factors;
    factors.reserve(structure.atoms.size() * 3 * (2 * m_reach + 1));
    for (const Atom& atom : structure.atoms) {
      for (const double angle : project(m_reciprocal, atom.position)) {
        for (int m = -m_reach; m <= m_reach; ++m) factors.emplace_back(std::polar(1.0, -m * angle));
      }
    }
    m_factors = upload(space, "miniapp::dft::phase_factors", factors);
  }

  KOKKOS_INLINE_FUNCTION int size() const { return m_miller.extent_int(0); }
  /// The origin is the index of G = 0, or -1 if another rank has it.
  KOKKOS_INLINE_FUNCTION int origin() const { return m_origin; }
  /// Wave g stands for this many waves of the whole sphere.
  KOKKOS_INLINE_FUNCTION double weight(int g) const { return g == m_origin ? 1 : 2; }
  KOKKOS_INLINE_FUNCTION const PlaneWaves::Miller& miller(int g) const { return m_miller(g); }
  KOKKOS_INLINE_FUNCTION Vector3 vector(int g) const { return combine(m_miller(g), m_reciprocal); }

  /// The phase is exp(-i G . X) for an atom at X.
  KOKKOS_INLINE_FUNCTION Complex phase(int atom, int g) const {
    const std::int64_t row = 2 * m_reach + 1;
    const Complex* factors = &m_factors(3 * row * atom + m_reach);
    const PlaneWaves::Miller& m = m_miller(g);
    return factors[m[0]] * factors[row + m[1]] * factors[2 * row + m[2]];
  }

 private:
  void set_cell(const Cell& cell) {
    for (int a = 0; a < 3; ++a) m_reciprocal[a] = 2 * pi * dual(cell)[a];
  }

  View<PlaneWaves::Miller*> m_miller;
  int m_origin = -1;
  Cell m_reciprocal = {};
  int m_reach = 0;
  View<Complex*> m_factors;  ///< [atom][axis][Miller index]
};

/// The six sums gain factor q q^T.
KOKKOS_INLINE_FUNCTION void add_dyad(double* sums, double factor, const Vector3& q) {
  add_outer_product(sums, {factor * q[0], factor * q[1], factor * q[2]}, {q[0], q[1], q[2]});
}

/// For each atom, the result holds N sums over the sphere, which term(atom, g, sums) adds to.
template <int N, class Term>
std::vector<Sums<double, N>> sum_for_each_atom(const std::string& label, const ExecutionSpace& space,
                                               int atoms, int waves, const Term& term) {
  constexpr int threads_per_atom = 128;
  const auto sums = allocate<Sums<double, N>*>(space, label, atoms);
  Kokkos::parallel_for(
      label, teams(space, atoms, threads_per_atom), KOKKOS_LAMBDA(const Team& team) {
        Sums<double, N> total;
        Kokkos::parallel_reduce(
            Kokkos::TeamThreadRange(team, waves),
            [&](int g, Sums<double, N>& sum) { term(team.league_rank(), g, sum); }, total);
        if (team.team_rank() == 0) sums(team.league_rank()) = total;
      });
  return download(space, sums);
}

}  // namespace miniapp::dft
