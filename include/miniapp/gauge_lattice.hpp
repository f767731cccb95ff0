#pragma once

#include <array>
#include <cstdint>

namespace miniapp {

/// The components are along x, y, z and t.
using Coordinates = std::array<int, 4>;

/// The lattice has four dimensions, and is periodic in space.
struct GaugeLattice {
  Coordinates extents{};            ///< All must be even.
  bool antiperiodic = false;        ///< If set, a field changes sign across the time boundary.
  bool exchange_with_self = false;  ///< If set, an axis has a halo even if ranks do not divide it.
};

/// A domain is the box of sites that a rank owns. It may be empty. Sites are numbered with x fastest and t
/// slowest.
struct Domain {
  Coordinates origin{};
  Coordinates extents{};

  std::int64_t sites() const { return std::int64_t{extents[0]} * extents[1] * extents[2] * extents[3]; }
};

/// `domain_of` throws InputError unless the extents are even and positive.
Domain domain_of(const GaugeLattice& lattice, int rank, int ranks);

/// A field stores a real number in one of these forms. Arithmetic on 16-bit fixed point is single precision.
enum class Storage { float64, float32, fixed16 };

}  // namespace miniapp
