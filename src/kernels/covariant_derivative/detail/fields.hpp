#pragma once

#include "kernels/covariant_derivative/detail/spinor.hpp"
#include "miniapp/covariant_derivative.hpp"

namespace miniapp::gauge {

constexpr int most_reals = 4 * reals_per_spin;  ///< A spinor has at most four spins.

/// Kernels that are not timed see a field as doubles, whatever its storage.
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
  View<std::byte*> bytes;  ///< The right-hand sides lie end to end.
  SpinorValues values;
  int sides = 1;
};

inline void check_spinors(const Sites& sites, int spins, int sides) {
  require(spins == 1 || spins == 4, "a spinor field has 1 or 4 spins, not ", spins);
  require(sides >= 1, "a spinor field has at least one right-hand side, not ", sides);
  if (sites.records() * sides > std::numeric_limits<std::uint32_t>::max())
    throw ResourceError(
        text(sides, " right-hand sides of ", sites.domain.sites(), " sites are too many for one rank"));
}

struct Links {
  GaugeLattice lattice;
  Sites sites;
  Storage storage;
  int reals;
  View<std::byte**> bytes = {};  ///< Each axis has a field.
  double defect = 0;
  double accuracy = 0;
};

constexpr int real_bytes(Storage storage) {
  constexpr int double_bytes = 8, single_bytes = 4, half_bytes = 2;
  return storage == Storage::float64 ? double_bytes
                                     : (storage == Storage::float32 ? single_bytes : half_bytes);
}

constexpr int spinor_bytes(Storage storage, int spins) {
  constexpr int unit_bytes = sizeof(float);  // A fixed-point spinor also stores its unit.
  return reals_per_spin * spins * real_bytes(storage) + (storage == Storage::fixed16 ? unit_bytes : 0);
}

constexpr const char* precision_name(Storage storage) {
  return storage == Storage::float64 ? "double" : (storage == Storage::float32 ? "single" : "half");
}

/// A GaugeField asks its source for this many sites' links at a time.
constexpr std::int64_t sites_at_a_time = on_host ? 1 << 14 : 1 << 18;

}  // namespace miniapp::gauge
