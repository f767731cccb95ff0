#pragma once

// A batch of bands is held as sticks. A slot holds one complex band, or two real bands as a + i b.

#include "kernels/local_hamiltonian/detail/engine.hpp"
#include "kernels/local_hamiltonian/portable/stick_map.hpp"

namespace miniapp::local {

/// The transforms along axis 0 see the whole grid and a rank's own sticks. Those of the planes see all the
/// sticks, and a grid of the rank's own planes.
template <class Real>
struct Sticks {
  using Complex = Kokkos::complex<Real>;

  GridShape grid;
  GridShape extent;
  int slots;
  int count;      ///< A plane has this many sticks.
  int used;       ///< Of the rank's own, this many are not padding.
  Complex* data;  ///< [index along axis 0][slot][stick]
  bool real;
  int origin;
  // The tables below are StickMap's.
  const StickRow* rows;
  const int* sources;
  const std::array<int, 2>* places;
  const std::array<int, 2>* mirrored_places;
  const Complex* zero;

  /// The result is line[index] if that is `inside`, and otherwise zero. A GPU's thread would wait for one
  /// conditional load before it issued the next, but has many of these in flight.
  KOKKOS_FORCEINLINE_FUNCTION Complex read(const Complex* line, int index, bool inside) const {
    return *(inside ? line + index : zero);
  }

  /// Plane p is slot p % slots at index p / slots.
  KOKKOS_FORCEINLINE_FUNCTION int planes() const { return grid[0] * slots; }
  KOKKOS_FORCEINLINE_FUNCTION Complex* plane(int p) const { return data + std::int64_t{p} * count; }
  KOKKOS_FORCEINLINE_FUNCTION int source(int i, int stick) const {
    const int nearest = sources[Kokkos::min(i, extent[0] - 1) * count + stick];
    return i < extent[0] ? nearest : StickMap::outside;
  }
  /// The field's row j in plane p starts at this index.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t field_row(int p, int j) const {
    return point_index(grid, p / slots, j, 0);
  }
};

/// Packing reads bands into slots, each times an optional factor per plane wave and the root of an optional
/// weight.
template <class Real>
struct Packing {
  using Complex = Kokkos::complex<Real>;
  Bands<Real> bands;
  Values<Real> factors = {};
  Values<Real> weights = {};

  KOKKOS_FORCEINLINE_FUNCTION Complex operator()(const Sticks<Real>& sticks, int source, int slot) const {
    return source == StickMap::outside ? Complex(0)
                                       : combine(sticks, source, slot, load(sticks, source, slot));
  }

  /// `load` has no branch, so that several can be in flight. What is not there is read from somewhere else.
  KOKKOS_FORCEINLINE_FUNCTION std::array<Complex, 2> load(const Sticks<Real>& sticks, int source,
                                                          int slot) const {
    const int g = any_wave_of(source), last = bands.count() - 1;
    return {bands.in(Kokkos::min(sticks.real ? 2 * slot : slot, last), g),
            bands.in(Kokkos::min(sticks.real ? 2 * slot + 1 : slot, last), g)};
  }

  KOKKOS_FORCEINLINE_FUNCTION Complex combine(const Sticks<Real>& sticks, int source, int slot,
                                              const std::array<Complex, 2>& loaded) const {
    const int g = wave_of(source);
    const auto scaled = [&](int band, Complex value) {
      if (band >= bands.count()) return Complex(0);
      if (weights.size() > 0) value *= Kokkos::sqrt(weights[band]);
      return factors.size() > 0 ? factors[g] * value : value;
    };
    if (!sticks.real) return scaled(slot, loaded[0]);
    const Complex a = scaled(2 * slot, loaded[0]), b = scaled(2 * slot + 1, loaded[1]);
    // The imaginary parts take this sign.
    const Real sign = g == sticks.origin ? Real(0) : (source < 0 ? Real(-1) : Real(1));
    return {a.real() - sign * b.imag(), sign * a.imag() + b.real()};
  }
};

// A slot of two real bands has these coefficients at G and -G. The results are the bands' own at G.

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Kokkos::complex<Real> first_band(Kokkos::complex<Real> plus,
                                                             Kokkos::complex<Real> minus) {
  return {(plus.real() + minus.real()) / 2, (plus.imag() - minus.imag()) / 2};
}
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Kokkos::complex<Real> second_band(Kokkos::complex<Real> plus,
                                                              Kokkos::complex<Real> minus) {
  return {(plus.imag() + minus.imag()) / 2, (minus.real() - plus.real()) / 2};
}

/// Unpacking writes plane wave g of a slot's bands, from sticks that have been transformed forward but not
/// scaled.
template <class Real>
struct Unpacking {
  using Complex = Kokkos::complex<Real>;
  Bands<Real> bands;
  Term<Real> term;
  Real scale;

  Unpacking(Bands<Real> batch, Term<Real> around, const GridShape& grid)
      : bands(batch), term(around), scale(static_cast<Real>(1.0 / static_cast<double>(point_count(grid)))) {}

  struct Kinetic {
    Real energy;
    Complex coefficient;
  };
  KOKKOS_FORCEINLINE_FUNCTION Kinetic load(int band, int g) const {
    if (term.kinetic.size() == 0) return {};
    return {term.kinetic[g], bands.in(Kokkos::min(band, bands.count() - 1), g)};
  }

  KOKKOS_FORCEINLINE_FUNCTION void put(int band, int g, Complex value) const {
    put(band, g, value, load(band, g));
  }
  /// In this form the caller has loaded the kinetic term's factors early.
  KOKKOS_FORCEINLINE_FUNCTION void put(int band, int g, Complex value, const Kinetic& kinetic) const {
    if (band >= bands.count()) return;
    value = scale * value + kinetic.energy * kinetic.coefficient;
    Complex& out = bands.out(band, g);
    out = term.momentum.size() > 0 ? out + term.momentum[g] / 2 * value : value;
  }

  /// at(place) reads the slot's sticks.
  template <class At>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Sticks<Real>& sticks, int slot, int g,
                                              const At& at) const {
    const Complex plus = at(sticks.places[g]);
    if (!sticks.real) return put(slot, g, plus);
    const Complex minus = at(sticks.mirrored_places[g]);
    put(2 * slot, g, first_band(plus, minus));
    put(2 * slot + 1, g, second_band(plus, minus));
  }
};

}  // namespace miniapp::local
