#pragma once

// The parent variant has QUDA's structure. Both faces across the axis are packed and exchanged. The interior
// kernel has a thread for every site and right-hand side, one parity after the other, and writes zero where
// the neighbour is remote. The exterior kernel reads those sites back and adds the halo's term.

#include "kernels/covariant_derivative/detail/plan.hpp"

namespace miniapp::gauge::parent {

template <class T, int Spins>
struct Interior {
  Sites sites;
  int sides;
  Hop hop;
  const std::byte* in;
  std::byte* out;

  /// As in QUDA's blocks, the threads for each side of a run of sites follow one another.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t item) const {
    const auto run = static_cast<std::uint32_t>(item / tile);
    const std::uint32_t thread = run / sides * tile + item % tile;
    const Coordinates& n = sites.domain.extents;
    const std::uint32_t pairs = n[0] / 2, per_parity = pairs * n[1] * n[2] * n[3];
    if (thread >= 2 * per_parity) return;
    const int parity = thread < per_parity ? 0 : 1;
    const auto half = thread - parity * per_parity;
    const std::uint32_t row = half / pairs, plane = row / n[1];
    Site site = sites.of_parity(parity, half % pairs, row % n[1], plane % n[2], plane / n[2]);
    site.side = static_cast<int>(run % sides);
    SingleLinks<T> read_link;
    Spinor<T, Spins> sum;
    if (!hop.halo || !hop.on_face(site)) add_hop(hop, site, read_link, in, sum);
    sum.store(out, hop.record_of(site));
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    (*this)(std::int64_t{team.league_rank()} * team.team_size() + team.team_rank());
  }
};

template <class T, int Spins>
struct Exterior {
  using Readers = SingleLinks<T>;
  Hop hop;
  std::byte* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Site& site, Readers& read_link) const {
    if (!hop.on_face(site)) return;
    auto sum = Spinor<T, Spins>::load(out, hop.record_of(site));
    add_hop(hop, site, read_link, hop.halo, sum);
    sum.store(out, hop.record_of(site));
  }
};

template <class T, int Spins>
void shift(Spinor<T, Spins>, const Plan& plan, int direction, const Spinors& from, const Spinors& to) {
  const std::byte* const in = from.bytes.data();
  std::byte* const out = to.bytes.data();
  const Hop& hop = plan.hops[direction];
  plan.exchange<T, Spins>({direction % dimensions, direction % dimensions + dimensions}, in, [&] {
    const std::string label = "miniapp::covariant_derivative::parent_interior";
    const Interior<T, Spins> interior{plan.sites, plan.sides, hop, in, out};
    const std::int64_t threads = round_up(plan.sites.domain.sites(), tile) * plan.sides;
    if constexpr (on_host) {
      Kokkos::parallel_for(label, RangePolicy(plan.space, 0, threads), interior);
    } else {
      Kokkos::parallel_for(label,
                           backend::bounded_teams<most_team_threads>(
                               plan.space, divide_up(threads, plan.team_size), plan.team_size),
                           interior);
    }
  });
  if (!hop.halo) return;
  for_each_site("miniapp::covariant_derivative::parent_exterior", plan.space, plan.sites,
                hop.face(plan.sites.domain), plan.sides, plan.team_size, Exterior<T, Spins>{hop, out});
}

}  // namespace miniapp::gauge::parent
