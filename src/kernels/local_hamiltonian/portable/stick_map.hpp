#pragma once

// The tuned variants shift the sphere so that its Miller indices start at 0. On the grid that is only a
// phase, which passes through any field and leaves |phi|^2 alone. The occupied part of each axis is then its
// start.
//
// A stick is a column along axis 0 that the sphere touches. A row is the sticks with one index along axis 1.

#include <limits>
#include <vector>

#include "miniapp/plane_waves.hpp"

namespace miniapp::local {

struct StickRow {
  int offset;  ///< Index k along axis 2 is stick offset + k.
  int begin, end;

  constexpr bool has(int k) const { return k >= begin && k < end; }
};

struct StickMap {
  static constexpr int outside = std::numeric_limits<int>::min();
  static constexpr int nobody = -1;

  explicit StickMap(const PlaneWaves& waves);

  GridShape extent{};  ///< The whole sphere spans this, which is at most half the grid, rounded up.
  int sticks = 0;      ///< The count includes padding.
  std::vector<StickRow> rows;
  std::vector<int> owners;  ///< Each stick is a rank's, or nobody's if it has no wave.

  // Below, sticks are counted among the rank's own.
  int own_sticks = 0;  ///< The count is at least 1.
  /// The rest are padding. For real bands, stick n is opposite stick `used_sticks` - 1 - n.
  int used_sticks = 0;
  /// Element [index along axis 0][stick] is its plane wave g, or ~g for the conjugate of a real band's g, or
  /// `outside`.
  std::vector<int> sources;
  /// A plane wave's place is its index along axis 0 and its stick. Real bands also have the places of -G.
  std::vector<std::array<int, 2>> places, mirrored_places;
  int origin = -1;  ///< For real bands, this is the plane wave G = 0, if the rank has it.
};

constexpr int wave_of(int source) { return source < 0 ? ~source : source; }
/// The result is the first wave if the source is outside.
constexpr int any_wave_of(int source) { return source == StickMap::outside ? 0 : wave_of(source); }

}  // namespace miniapp::local
