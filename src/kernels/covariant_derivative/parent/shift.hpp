#pragma once

// The parent variant has QUDA's structure. Both faces across the axis are packed and exchanged. The interior
// kernel has a thread for every site, one parity after the other, and writes zero where the neighbour is
// remote. The exterior kernel reads those sites back and adds the halo's term.

#include "kernels/covariant_derivative/detail/plan.hpp"

namespace miniapp::gauge::parent {

template <class T, int Spins>
struct Interior {
  Sites sites;
  Hop hop;
  const std::byte* in;
  std::byte* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t thread) const {
    const Coordinates& n = sites.domain.extents;
    const std::uint32_t pairs = n[0] / 2, per_parity = pairs * n[1] * n[2] * n[3];
    const int parity = thread < per_parity ? 0 : 1;
    const auto half = static_cast<std::uint32_t>(thread - parity * per_parity);
    const std::uint32_t row = half / pairs, plane = row / n[1];
    const Site site = sites.of_parity(parity, half % pairs, row % n[1], plane % n[2], plane / n[2]);
    Spinor<T, Spins> sum;
    if (!hop.halo || !hop.on_face(site)) add_hop(hop, site, in, sum);
    sum.store(out, site.index);
  }
};

template <class T, int Spins>
struct Exterior {
  Hop hop;
  std::byte* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Site& site) const {
    if (!hop.on_face(site)) return;
    auto sum = Spinor<T, Spins>::load(out, site.index);
    add_hop(hop, site, hop.halo, sum);
    sum.store(out, site.index);
  }
};

template <class T, int Spins>
void shift(Spinor<T, Spins>, const Plan& plan, int direction, const Spinors& from, const Spinors& to) {
  const std::byte* const in = from.bytes.data();
  std::byte* const out = to.bytes.data();
  const Hop& hop = plan.hops[direction];
  plan.exchange<T, Spins>({direction % dimensions, direction % dimensions + dimensions}, in, [&] {
    Kokkos::parallel_for("miniapp::covariant_derivative::parent_interior",
                         backend::BoundedRange<most_team_threads>(plan.space, 0, plan.sites.domain.sites()),
                         Interior<T, Spins>{plan.sites, hop, in, out});
  });
  if (!hop.halo) return;
  for_each_site("miniapp::covariant_derivative::parent_exterior", plan.space, plan.sites,
                hop.face(plan.sites.domain), plan.team_size, Exterior<T, Spins>{hop, out});
}

}  // namespace miniapp::gauge::parent
