#pragma once

#include "kernels/covariant_derivative/detail/spinor.hpp"
#include "miniapp/covariant_derivative.hpp"

namespace miniapp::gauge {

constexpr int most_reals = 24;

/// A field as doubles, whatever its storage, for kernels that are not timed.
struct SpinorValues {
  Sites sites;
  Storage storage;
  int spins;
  std::byte* data;

  KOKKOS_INLINE_FUNCTION void read(const Site& site, double (&values)[most_reals]) const {
    with_spinor(storage, spins, [&](auto spinor) {
      spinor.load(data, site.index).for_each_real([&](int i, auto& real) { values[i] = real; });
    });
  }

  KOKKOS_INLINE_FUNCTION void write(const Site& site, const double (&values)[most_reals]) const {
    with_spinor(storage, spins, [&](auto spinor) {
      using Real = typename decltype(spinor)::Real;
      spinor.for_each_real([&](int i, Real& real) { real = static_cast<Real>(values[i]); });
      spinor.store(data, site.index);
    });
  }
};

struct Spinors {
  ExecutionSpace space;
  GaugeLattice lattice;
  View<std::byte*> bytes;
  SpinorValues values;
};

struct Links {
  GaugeLattice lattice;
  Sites sites;
  Storage storage;
  int reals;
  View<std::byte**> bytes = {};  ///< a field for each axis
  double defect = 0;
  double accuracy = 0;
};

constexpr int real_bytes(Storage storage) {
  return storage == Storage::float64 ? 8 : (storage == Storage::float32 ? 4 : 2);
}

constexpr int spinor_bytes(Storage storage, int spins) {
  return 6 * spins * real_bytes(storage) + (storage == Storage::fixed16 ? 4 : 0);
}

constexpr const char* precision_name(Storage storage) {
  return storage == Storage::float64 ? "double" : (storage == Storage::float32 ? "single" : "half");
}

/// How many sites' links a GaugeField asks its source for at a time.
constexpr std::int64_t sites_at_a_time = on_host ? 1 << 14 : 1 << 18;

}  // namespace miniapp::gauge
