#pragma once

// A domain's sites are numbered in even-odd order. The loops below visit them.

#include "backends/launch_bounds.hpp"
#include "backends/sub_group.hpp"
#include "core/divisor.hpp"
#include "miniapp/gauge_lattice.hpp"

namespace miniapp::gauge {

constexpr int dimensions = 4;

/// The forward directions along x, y, z and t come before the backward ones.
constexpr int direction_count = 2 * dimensions;

/// The records of this many sites are interleaved in memory. A device's threads read them side by side.
constexpr int tile = backend::sub_group_size;

struct Site {
  int x, y, z, t;       ///< The coordinates are within the domain.
  std::uint32_t index;  ///< The site has this record of a field.
  /// It is the index of the other site of the pair along x, which has the other parity.
  std::uint32_t mirror;
  int side = 0;  ///< The work is on this right-hand side.

  KOKKOS_FORCEINLINE_FUNCTION int along(int axis) const {
    return axis == 0 ? x : (axis == 1 ? y : (axis == 2 ? z : t));
  }
};

/// A field holds the even sites and then the odd ones, each in order of (x + X (y + Y (z + Z t))) / 2.
struct Sites {
  Domain domain;
  std::uint32_t per_parity;  ///< The count is rounded up to whole tiles.
  int origin_parity;

  explicit Sites(const Domain& own)
      : domain(own),
        per_parity(round_up(own.sites() / 2, tile)),
        origin_parity((own.origin[1] + own.origin[2] + own.origin[3]) % 2) {
    constexpr unsigned parity_index_bits = 31;  // Both parities must fit a 32-bit index.
    if (per_parity < own.sites() / 2 || per_parity >> parity_index_bits != 0)
      throw ResourceError(text(own.sites(), " sites are too many for one rank"));
  }

  std::int64_t records() const { return 2 * std::int64_t{per_parity}; }

  /// The result is whichever of x = 2 pair and x = 2 pair + 1 has that parity.
  KOKKOS_FORCEINLINE_FUNCTION Site of_parity(int parity, int pair, int y, int z, int t) const {
    const Coordinates& n = domain.extents;
    const std::uint32_t half = pair + (n[0] >> 1) * (y + n[1] * (z + n[2] * t));
    return {2 * pair + ((parity + y + z + t + origin_parity) & 1),
            y,
            z,
            t,
            half + parity * per_parity,
            half + (1 - parity) * per_parity};
  }

  /// The result is the site with this number in the domain.
  KOKKOS_FORCEINLINE_FUNCTION Site numbered(std::uint32_t number) const {
    int at[dimensions];
    for (int axis = 0; axis < dimensions; ++axis) {
      at[axis] = static_cast<int>(number % domain.extents[axis]);
      number /= domain.extents[axis];
    }
    return of_parity((at[0] + at[1] + at[2] + at[3] + origin_parity) & 1, at[0] / 2, at[1], at[2], at[3]);
  }

  KOKKOS_FORCEINLINE_FUNCTION Coordinates in_lattice(const Site& site) const {
    return {domain.origin[0] + site.x, domain.origin[1] + site.y, domain.origin[2] + site.z,
            domain.origin[3] + site.t};
  }
};

/// A subdomain is a box within a domain. Along x it counts pairs of sites.
struct Subdomain {
  Coordinates first{}, length{};

  explicit Subdomain(const Domain& domain) : length(domain.extents) { length[0] /= 2; }

  std::int64_t pairs() const { return std::int64_t{length[0]} * length[1] * length[2] * length[3]; }

  /// `peel` takes away the layer at one end, if any is left, and returns it.
  Subdomain peel(int axis, bool upper) {
    Subdomain layer = *this;
    layer.length[axis] = std::min(1, length[axis]);
    length[axis] -= layer.length[axis];
    (upper ? layer.first[axis] : first[axis]) += upper ? length[axis] : layer.length[axis];
    return layer;
  }
};

/// The loop calls body(site, readers) for the sites of a subdomain, on each right-hand side. The parities and
/// the sides advance together, so that what one has read is still in cache for the others. A host thread
/// takes whole rows, and keeps its Body::Readers along each.
template <class Body>
struct SiteLoop {
  Sites sites;
  Subdomain subdomain;
  int sides;
  /// A block of at most this many rows along y and planes along z goes through all of time before the next.
  int slab;
  int width;  ///< A device's team takes this many sites of each parity.
  Body body;
  Divisor blocks_along_y{blocks(1)}, along_x{subdomain.length[0]}, along_y{block_length(1)},
      along_z{block_length(2)}, along_t{subdomain.length[3]}, by_side{sides}, by_width{width};
  /// The count includes those by which the last blocks overhang.
  std::uint32_t pairs = std::int64_t{along_x.value()} * along_y.value() * along_z.value() * along_t.value() *
                        blocks(1) * blocks(2);

  constexpr int blocks(int axis) const { return (subdomain.length[axis] - 1) / slab + 1; }
  constexpr int block_length(int axis) const { return divide_up(subdomain.length[axis], blocks(axis)); }

  KOKKOS_FORCEINLINE_FUNCTION void visit(std::uint32_t row, int first_pair, int last_pair, int parity,
                                         int side) const {
    int y = along_y.divide(row), z = along_z.divide(row);
    const int t = subdomain.first[3] + along_t.divide(row);
    y += along_y.value() * blocks_along_y.divide(row);
    z += along_z.value() * static_cast<int>(row);
    if (y >= subdomain.length[1] || z >= subdomain.length[2]) return;
    typename Body::Readers readers;
    for (int pair = first_pair; pair <= last_pair; ++pair) {
      Site site = sites.of_parity(parity, subdomain.first[0] + pair, subdomain.first[1] + y,
                                  subdomain.first[2] + z, t);
      site.side = side;
      body(site, readers);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t item) const {
    for (int side = 0; side < sides; ++side)
      visit(item / 2, 0, subdomain.length[0] - 1, static_cast<int>(item % 2), side);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    std::uint32_t run = team.league_rank(), parity = team.team_rank();
    const int side = by_side.divide(run);
    std::uint32_t item = run * width + by_width.divide(parity);
    if (item >= pairs) return;
    const int pair = along_x.divide(item);
    visit(item, pair, pair, static_cast<int>(parity), side);
  }
};

constexpr int usual_team_size = 128, most_team_threads = 256;
constexpr int whole_slab = std::numeric_limits<int>::max();

template <class Body>
void for_each_site(const std::string& label, const ExecutionSpace& space, const Sites& sites,
                   const Subdomain& subdomain, int sides, int team_size, const Body& body,
                   int slab = whole_slab) {
  if (subdomain.pairs() == 0) return;
  const SiteLoop<Body> loop{sites, subdomain, sides, slab, on_host ? 1 : team_size / 2, body};
  if constexpr (on_host) {
    Kokkos::parallel_for(label, RangePolicy(space, 0, 2 * std::int64_t{loop.pairs} / subdomain.length[0]),
                         loop);
  } else {
    const auto teams = static_cast<int>(sides * divide_up(std::int64_t{loop.pairs}, loop.width));
    Kokkos::parallel_for(label, backend::bounded_teams<most_team_threads>(space, teams, team_size), loop);
  }
}

}  // namespace miniapp::gauge
