#pragma once

// An atom-centred orbital is g(|d|) S(d), a spline times a solid harmonic. Values and derivatives come from
// the same spline, and nothing is singular at the atom.

#include "backends/unroll.hpp"
#include "core/pack.hpp"
#include "math/harmonics.hpp"
#include "math/spline.hpp"
#include "math/structure.hpp"

namespace miniapp {

/// Kernels see a species through this table.
struct SpeciesTable {
  const double* splines;  ///< Each function has the numbers of `b_spline`, and they lie end to end.
  int pieces;             ///< Each function has this many before the zero piece.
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
      std::vector<double> numbers;
      for (const auto& [l, radial] : one.functions) {
        std::ranges::copy(b_spline(radial_spline(radial, one.spacing, l)), std::back_inserter(numbers));
        table.pieces = static_cast<int>(radial.size()) - 1;
        ++table.functions[l];
      }
      table.splines = splines.emplace_back(upload(space, "miniapp::orbitals::splines", numbers)).data();
      table.orbitals = one.orbitals();
      table.inverse_spacing = 1 / one.spacing;
      table.cutoff_squared = one.cutoff() * one.cutoff();
      all.push_back(table);
      top_l = std::max(top_l, one.functions.back().l);
    }
    tables = upload(space, "miniapp::orbitals::species", all);
  }

  std::vector<View<double*>> splines;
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

/// The loop calls use(std::integral_constant<int, l>, first orbital, radial part) for each radial function of
/// a species, at displacement d from the atom, with derivatives up to Order. T is double or Pack<double>. The
/// species has no l above HighestL.
template <int Order, int HighestL, class T, class Use>
KOKKOS_FORCEINLINE_FUNCTION void for_each_shell(const SpeciesTable& species, const T (&d)[3],
                                                const Use& use) {
  constexpr double least_r_squared = 1e-60;  // With it, slope and bend take their limits at the atom.
  const T r_squared = dot(d, d) + T(double{least_r_squared});
  const T inverse_r = inverse_sqrt(r_squared);
  const T r = Order == 0 && lanes<T> > 1 ? Kokkos::sqrt(r_squared) : r_squared * inverse_r;
  const T x = Kokkos::min(r * T(species.inverse_spacing), T(1.0 * species.pieces));
  const T t = x - Kokkos::floor(x), u = T(1.0) - t;
  const T dt = T(species.inverse_spacing) * inverse_r;
  int piece[lanes<T>];
  store(x, piece);
  for (int& first : piece) first += first == species.pieces ? int{zero_piece_gap} : 0;
  const T basis[] = {u * u * u, T(4.0) + t * t * (T(3.0) * t - T(6.0)),
                     T(4.0) + u * u * (T(3.0) * u - T(6.0)), t * t * t};

  const double* spline = species.splines;
  int index = 0;
  static_for<HighestL + 1>([&](auto level) {
    constexpr int l = decltype(level)::value;
    MINIAPP_NO_UNROLL
    for (int n = 0; n < species.functions[l]; ++n, index += 2 * l + 1) {
      T b[4], c[4];
      for (int k = 0; k < 4; ++k) b[k] = generate<T>([&](int lane) { return (spline + k)[piece[lane]]; });
      spline += species.pieces + zero_piece_gap + 4;
      cubic_of_b_spline(b, c);
      detail::Radial<T> g;
      g.value = Order == 0 ? basis[0] * b[0] + basis[1] * b[1] + basis[2] * b[2] + basis[3] * b[3]
                           : cubic_value(c, t);
      g.slope = cubic_slope(c, t) * dt;
      g.bend = cubic_curvature(c, t) * dt * dt - g.slope * inverse_r * inverse_r;
      use(level, index, g);
    }
  });
}

/// This loop calls use(index, orbital) for each orbital.
template <int Order, int HighestL = highest_l, class T, class Use>
KOKKOS_FORCEINLINE_FUNCTION void for_each_orbital(const SpeciesTable& species, const T (&d)[3],
                                                  const Use& use) {
  for_each_shell<Order, HighestL>(species, d, [&](auto level, int first, const detail::Radial<T>& g) {
    constexpr int l = decltype(level)::value;
    static_for<2 * l + 1>([&](auto m) {
      use(first + decltype(m)::value, detail::product_rule<Order, l * l + decltype(m)::value>(g, d));
    });
  });
}

/// `sum` receives the gradient of the sum of weight(index) times each orbital.
template <int HighestL, class T, class Weight>
KOKKOS_FORCEINLINE_FUNCTION void gradient_of_sum(const SpeciesTable& species, const T (&d)[3],
                                                 const Weight& weight, T (&sum)[3]) {
  T outwards(0);
  sum[0] = sum[1] = sum[2] = T(0);
  for_each_shell<1, HighestL>(species, d, [&](auto level, int first, const detail::Radial<T>& g) {
    constexpr int l = decltype(level)::value;
    T angular(-0.0);
    static_for<2 * l + 1>([&](auto m) {
      constexpr int lm = l * l + decltype(m)::value;
      const T factor = weight(first + decltype(m)::value);
      angular += factor * solid_harmonic<lm>(d);
      static_for<3>([&](auto axis) {
        constexpr int a = decltype(axis)::value;
        if constexpr (l > 1 || harmonic_term(lm, 0, a, -1).factor != 0)
          sum[a] += g.value * factor * solid_harmonic<lm, a>(d);
      });
    });
    outwards += g.slope * angular;
  });
  for (int a = 0; a < 3; ++a) sum[a] += outwards * d[a];
}

}  // namespace miniapp
