#pragma once

#include <algorithm>

#include "miniapp/gauge_lattice.hpp"

namespace miniapp::workloads {

/// Says how a workload's fields are stored, and so what their bytes count and how accurate they must be.
struct GaugeFormat {
  static constexpr int full_link = 18, two_rows = 12, minimal_link = 8;

  Storage storage = Storage::float64;
  int link_reals = full_link;

  GaugeFormat uncompressed() const { return {storage, full_link}; }

  const char* precision() const { return by_storage("double", "single", "half"); }
  int real_bytes() const { return by_storage(8, 4, 2); }
  int link_bytes() const { return link_reals * real_bytes(); }
  /// In fixed point, each site has a float for its unit.
  int spinor_bytes(int spins) const { return 6 * spins * real_bytes() + by_storage(0, 0, 4); }

  /// Gives QUDA's tolerance on an operator's relative L2 error. A compressed link is rebuilt as if it were
  /// unitary, so it adds a multiple of the links' defect.
  double tolerance(double defect) const {
    constexpr double largest_excused = 1e-5;  // rounding to single precision leaves 5e-7
    const int magnification = link_reals == full_link ? 0 : (link_reals == two_rows ? 10 : 100);
    return by_storage(1e-11, 1e-4, 1e-3) + magnification * std::min(defect, largest_excused);
  }

 private:
  template <class T>
  T by_storage(T in_double, T in_single, T in_half) const {
    return storage == Storage::float64 ? in_double : (storage == Storage::float32 ? in_single : in_half);
  }
};

}  // namespace miniapp::workloads
