#include "kernels/local_hamiltonian/portable/stick_map.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"

namespace miniapp::local {

StickMap::StickMap(const PlaneWaves& waves) {
  using Miller = PlaneWaves::Miller;
  const auto opposite = [](const Miller& g) { return Miller{-g[0], -g[1], -g[2]}; };
  std::vector<Miller> sphere = waves.miller();
  if (waves.real()) std::ranges::transform(waves.miller(), std::back_inserter(sphere), opposite);

  Miller low{};
  for (int a = 0; a < 3; ++a) {
    const auto [least, most] = std::ranges::minmax(sphere, {}, [a](const Miller& g) { return g[a]; });
    low[a] = least[a];
    extent[a] = most[a] - least[a] + 1;
  }

  rows.assign(extent[1], {0, extent[2], 0});
  for (const Miller& g : sphere) {
    StickRow& row = rows[g[1] - low[1]];
    row.begin = std::min(row.begin, g[2] - low[2]);
    row.end = std::max(row.end, g[2] - low[2] + 1);
  }
  for (StickRow& row : rows) {
    row.offset = sticks - row.begin;
    sticks += std::max(row.end - row.begin, 0);
  }
  constexpr int alignment = 16;
  // An odd multiple of the alignment keeps the planes' starts from sharing a few cache sets.
  sticks = (divide_up(sticks, alignment) | 1) * alignment;

  sources.assign(static_cast<std::size_t>(extent[0]) * sticks, outside);
  const auto place = [&](const Miller& g, int source) {
    const std::array at{g[0] - low[0], rows[g[1] - low[1]].offset + g[2] - low[2]};
    sources[static_cast<std::size_t>(at[0]) * sticks + at[1]] = source;
    return at;
  };
  for (int g = 0; g < waves.size(); ++g) {
    if (waves.real()) mirrored_places.push_back(place(opposite(waves.miller()[g]), ~g));
    places.push_back(place(waves.miller()[g], g));
    if (waves.real() && places.back() == mirrored_places.back()) origin = g;
  }
}

}  // namespace miniapp::local
