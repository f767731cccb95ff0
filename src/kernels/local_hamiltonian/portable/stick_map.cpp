#include "kernels/local_hamiltonian/portable/stick_map.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "math/wave_shares.hpp"

namespace miniapp::local {

StickMap::StickMap(const PlaneWaves& waves) {
  using Miller = PlaneWaves::Miller;
  const auto opposite = [](const Miller& g) { return Miller{-g[0], -g[1], -g[2]}; };
  std::vector<Miller> ends;
  for (const auto& [g1, g2, first, last] : waves.sticks()) {
    for (const Miller& end : {Miller{first, g1, g2}, Miller{last, g1, g2}}) {
      ends.push_back(end);
      if (waves.real()) ends.push_back(opposite(end));
    }
  }

  Miller low{};
  for (int a = 0; a < 3; ++a) {
    const auto [least, most] = std::ranges::minmax(ends, {}, [a](const Miller& g) { return g[a]; });
    low[a] = least[a];
    extent[a] = most[a] - least[a] + 1;
  }

  rows.assign(extent[1], {0, extent[2], 0});
  for (const Miller& g : ends) {
    StickRow& row = rows[g[1] - low[1]];
    row.begin = std::min(row.begin, g[2] - low[2]);
    row.end = std::max(row.end, g[2] - low[2] + 1);
  }
  for (StickRow& row : rows) {
    row.offset = sticks - row.begin;
    sticks += std::max(row.end - row.begin, 0);
  }
  const int unpadded = sticks;
  constexpr int alignment = 16;
  // An odd multiple of the alignment keeps the planes' starts from sharing a few cache sets.
  sticks = (divide_up(sticks, alignment) | 1) * alignment;
  const auto stick_of = [&](const Miller& g) { return rows[g[1] - low[1]].offset + g[2] - low[2]; };

  // A rank that is alone has every stick, the padding too.
  const PlaneWaves::Share share = waves.share();
  owners.assign(sticks, share.ranks == 1 ? 0 : nobody);
  const std::size_t ends_per_stick = ends.size() / waves.sticks().size();
  const std::vector<int> given_owners = owners_of_sticks(waves);
  for (std::size_t n = 0; n < ends.size(); ++n) owners[stick_of(ends[n])] = given_owners[n / ends_per_stick];
  std::vector<int> own_places;
  for (const int owner : owners) own_places.push_back(owner == share.rank ? own_sticks++ : nobody);
  used_sticks = std::min(own_sticks, unpadded);
  own_sticks = std::max(own_sticks, 1);

  sources.assign(static_cast<std::size_t>(extent[0]) * own_sticks, outside);
  const auto place = [&](const Miller& g, int source) {
    const std::array at{g[0] - low[0], own_places[stick_of(g)]};
    sources[static_cast<std::size_t>(at[0]) * own_sticks + at[1]] = source;
    return at;
  };
  for (int g = 0; g < waves.size(); ++g) {
    if (waves.real()) mirrored_places.push_back(place(opposite(waves.miller()[g]), ~g));
    places.push_back(place(waves.miller()[g], g));
    if (waves.real() && places.back() == mirrored_places.back()) origin = g;
  }
}

}  // namespace miniapp::local
