#pragma once

// An atom-centred orbital is g(|d|) S(d), a spline times a solid harmonic. Values and derivatives come from
// the same spline, and nothing is singular at the atom.

#include "core/pack.hpp"
#include "math/harmonics.hpp"
#include "math/radial_tables.hpp"
#include "math/structure.hpp"

namespace miniapp {

/// Kernels see a species through this table.
struct SpeciesTable {
  const Cubic* splines;  ///< [function][piece]
  int pieces;            ///< Each function has this many, including the zero piece.
  int functions[highest_l + 1];
  int orbitals;
  double inverse_spacing;
  double cutoff_squared;
};

/// This object owns the tables of several species in the execution space's memory.
struct SpeciesTables {
  SpeciesTables(const ExecutionSpace& space, const std::vector<Species>& species) {
    std::vector<SpeciesTable> all;
    for (const Species& one : species) {
      SpeciesTable table{};
      const RadialTables& radial = splines.emplace_back(space, one.spacing, one.functions);
      table.splines = radial.pieces().data();
      table.pieces = radial.length();
      for (const RadialFunction& function : one.functions) ++table.functions[function.l];
      table.orbitals = one.orbitals();
      table.inverse_spacing = 1 / one.spacing;
      table.cutoff_squared = one.cutoff() * one.cutoff();
      all.push_back(table);
      top_l = std::max(top_l, one.functions.back().l);
    }
    tables = upload(space, "miniapp::orbitals::species", all);
  }

  std::vector<RadialTables> splines;
  View<SpeciesTable*> tables;
  int top_l = 0;  ///< No function has a higher l.
};

/// An orbital at a point has its value and its derivatives up to some order. The higher ones are not set.
template <class T>
struct Orbital {
  T value;
  T gradient[3];
  T hessian[3][3];
};

namespace detail {

/// The radial part g comes with the factors that give its derivatives:
/// d_a g = slope d_a, and d_a d_b g = slope [a = b] + bend d_a d_b.
template <class T>
struct Radial {
  T value, slope, bend;
};

template <int Order, int LM, class T>
KOKKOS_FORCEINLINE_FUNCTION Orbital<T> product_rule(const Radial<T>& g, const T (&d)[3]) {
  Orbital<T> orbital;
  const T s = solid_harmonic<LM>(d);
  orbital.value = g.value * s;
  if constexpr (Order >= 1) {
    const T ds[3] = {solid_harmonic<LM, 0>(d), solid_harmonic<LM, 1>(d), solid_harmonic<LM, 2>(d)};
    for (int a = 0; a < 3; ++a) orbital.gradient[a] = g.slope * s * d[a] + g.value * ds[a];
    if constexpr (Order >= 2) {
      static_for<9>([&](auto ab) {
        constexpr int a = decltype(ab)::value / 3;
        constexpr int b = decltype(ab)::value % 3;
        if constexpr (a <= b) {
          T second = g.bend * s * d[a] * d[b] + g.slope * (d[a] * ds[b] + d[b] * ds[a]) +
                     g.value * solid_harmonic<LM, a, b>(d);
          if constexpr (a == b) second = second + g.slope * s;
          orbital.hessian[a][b] = second;
          orbital.hessian[b][a] = second;
        }
      });
    }
  }
  return orbital;
}

}  // namespace detail

/// The loop calls use(index, orbital) for each orbital of a species, at displacement d from the atom, with
/// derivatives up to Order. T is double or Pack<double>. The species has no l above HighestL.
template <int Order, int HighestL = highest_l, class T, class Use>
KOKKOS_FORCEINLINE_FUNCTION void for_each_orbital(const SpeciesTable& species, const T (&d)[3],
                                                  const Use& use) {
  constexpr double least_r_squared = 1e-60;  // With it, slope and bend take their limits at the atom.
  const T r_squared = dot(d, d) + T(double{least_r_squared});
  const T inverse_r = inverse_sqrt(r_squared);
  const T r = Order == 0 ? Kokkos::sqrt(r_squared) : r_squared * inverse_r;
  const T x = Kokkos::min(r * T(species.inverse_spacing), T(species.pieces - 1.0));
  const T t = x - Kokkos::floor(x);
  const T dt = T(species.inverse_spacing) * inverse_r;
  int piece[lanes<T>];
  store(x, piece);

  const Cubic* spline = species.splines;
  int index = 0;
  static_for<HighestL + 1>([&](auto level) {
    constexpr int l = decltype(level)::value;
    for (int n = 0; n < species.functions[l]; ++n, spline += species.pieces) {
      T c[4];
      if constexpr (lanes<T> == 1) {
        const Cubic cubic = spline[piece[0]];
        for (int k = 0; k < 4; ++k) c[k] = T(cubic.c[k]);
      } else {
        for (int k = 0; k < 4; ++k) c[k] = generate<T>([&](int lane) { return spline[piece[lane]].c[k]; });
      }
      detail::Radial<T> g;
      g.value = cubic_value(c, t);
      g.slope = cubic_slope(c, t) * dt;
      g.bend = cubic_curvature(c, t) * dt * dt - g.slope * inverse_r * inverse_r;
      static_for<2 * l + 1>(
          [&](auto m) { use(index++, detail::product_rule<Order, l * l + decltype(m)::value>(g, d)); });
    }
  });
}

}  // namespace miniapp
