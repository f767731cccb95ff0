#pragma once

#include <cstdint>

#include "miniapp/gauge_lattice.hpp"

namespace miniapp::workloads {

/// A site has a link along each of x, y, z and t. The forward directions come first, and then the backward
/// ones.
constexpr int lattice_axes = 4, lattice_directions = 2 * lattice_axes;
/// Each spin has three complex colours.
constexpr int reals_per_spin = 6;

/// No tolerance grows for a larger defect of unitarity than this. Rounding to single precision leaves 5e-7.
constexpr double largest_excused_defect = 1e-5;

/// A format says how a workload's fields are stored, and so how many bytes they count and how accurate they
/// must be.
struct GaugeFormat {
  static constexpr int full_link = 18, two_rows = 12, minimal_link = 8;

  Storage storage = Storage::float64;
  int link_reals = full_link;

  GaugeFormat uncompressed() const { return {storage, full_link}; }

  const char* precision() const { return by_storage("double", "single", "half"); }
  int real_bytes() const { return by_storage<int>(sizeof(double), sizeof(float), sizeof(std::int16_t)); }
  int link_bytes() const { return link_reals * real_bytes(); }
  /// In fixed point, each site has a float for its scale.
  int spinor_bytes(int spins) const {
    return reals_per_spin * spins * real_bytes() + by_storage<int>(0, 0, sizeof(float));
  }

  /// The tolerance is QUDA's, on an operator's relative L2 error. A compressed link is rebuilt as if it were
  /// unitary, so it adds a multiple of the links' defect.
  double tolerance(double defect) const {
    constexpr double double_tolerance = 1e-11, single_tolerance = 1e-4, half_tolerance = 1e-3;
    constexpr int two_row_magnification = 10, minimal_magnification = 100;
    const int magnification = link_reals == full_link
                                  ? 0
                                  : (link_reals == two_rows ? two_row_magnification : minimal_magnification);
    return by_storage(double_tolerance, single_tolerance, half_tolerance) +
           magnification * (defect < largest_excused_defect ? defect : largest_excused_defect);
  }

 private:
  template <class T>
  T by_storage(T in_double, T in_single, T in_half) const {
    return storage == Storage::float64 ? in_double : (storage == Storage::float32 ? in_single : in_half);
  }
};

}  // namespace miniapp::workloads
