#pragma once

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "comm/exchange.hpp"
#include "kernels/covariant_derivative/detail/fields.hpp"
#include "kernels/covariant_derivative/detail/hop.hpp"
#include "kernels/covariant_derivative/detail/rank_grid.hpp"

namespace miniapp::gauge {

/// An operator's plan holds the eight hops and their halos.
struct Plan {
  ExecutionSpace space;
  GaugeField links;
  Sites sites;
  int spins, sides;
  Variant variant;
  NeighbourExchange neighbours;  ///< It has a route for each direction that has a halo.
  std::array<Hop, direction_count> hops = {};
  int team_size = usual_team_size;
  int slab = 0;  ///< The Laplacian takes this many planes along z, and rows along y, at a time.

  Plan(const Context& context, const GaugeField& field, int spin_count, int right_hand_sides, Variant nearest)
      : space(context.space),
        links(field),
        sites(field.stored().sites),
        spins(spin_count),
        sides(right_hand_sides),
        variant(nearest),
        neighbours(context) {
    const Kokkos::Profiling::ScopedRegion region("miniapp::covariant_derivative::set_up");
    check_spinors(sites, spins, sides);
    const Links& stored = links.stored();
    const RankGrid grid(stored.lattice, context.communicator.size);
    const int rank = context.communicator.rank;
    require(is_own(grid.domain(rank)), "the links belong to another rank");
    if (sites.domain.sites() == 0) return;
    for (int direction = 0; direction < direction_count; ++direction) {
      Hop& hop = hops[direction] = local_hop(direction % dimensions, direction < dimensions);
      if (grid.domains()[hop.axis] == 1 && !stored.lattice.exchange_with_self) continue;
      const int ahead = hop.forward ? 1 : -1;
      neighbours.add_route(direction,
                           std::size_t{hop.face_records} * sides * spinor_bytes(stored.storage, spins),
                           grid.neighbour(rank, hop.axis, -ahead), grid.neighbour(rank, hop.axis, ahead));
      hop.halo = neighbours.incoming(direction).data();
    }
  }

  void check(const Spinors& in, const Spinors& out) const {
    const std::byte *from = in.values.data, *to = out.values.data;
    require(&in != &out && (from + in.bytes.size() <= to || to + out.bytes.size() <= from),
            "the input and output fields are aliased: they must be distinct");
    const Links& stored = links.stored();
    for (const auto& [name, field] : {std::pair{"input", &in}, std::pair{"output", &out}}) {
      require(field->values.storage == stored.storage, "mixed precisions: the ", name, " field is in ",
              precision_name(field->values.storage), " and the links are in ",
              precision_name(stored.storage));
      require(field->values.spins == spins, "the ", name, " field has ", field->values.spins, " spins, not ",
              spins);
      require(field->sides == sides, "the ", name, " field has ", field->sides, " right-hand sides, not ",
              sides);
      require(field->lattice.extents == stored.lattice.extents && is_own(field->values.sites.domain), "the ",
              name, " field and the links are on different lattices");
    }
  }

  /// `exchange` fills the halos of those directions that have one, and calls `interior` while they travel.
  template <class T, int Spins>
  void exchange(std::vector<int> directions, const std::byte* in,
                const std::function<void()>& interior) const {
    std::erase_if(directions, [&](int direction) { return !hops[direction].halo; });
    for (const int direction : directions) {
      const Hop& opposite = hops[CovariantShift::adjoint(direction)];
      for_each_site("miniapp::covariant_derivative::pack", space, sites, opposite.face(sites.domain), sides,
                    team_size, PackFace<T, Spins>{opposite, in, neighbours.outgoing(direction).data()});
    }
    neighbours.exchange(directions, interior);
  }

 private:
  bool is_own(const Domain& domain) const {
    return domain.origin == sites.domain.origin && domain.extents == sites.domain.extents;
  }

  Hop local_hop(int axis, bool forward) const {
    const Links& stored = links.stored();
    const Domain& domain = sites.domain;
    const int length = domain.extents[axis];
    Hop hop{.axis = axis, .forward = forward, .edge = forward ? length - 1 : 0, .link_reals = stored.reals};
    hop.links = stored.bytes.data() + axis * stored.bytes.extent(1);
    hop.records = sites.records();
    hop.face_records = round_up(domain.sites() / length, tile);
    constexpr int time_axis = 3;
    hop.negated =
        axis == time_axis && stored.lattice.antiperiodic &&
        domain.origin[time_axis] + hop.edge == (forward ? stored.lattice.extents[time_axis] - 1 : 0);
    std::uint32_t sites_before = 1, face_sites = 1;
    for (int other = 0; other < dimensions; ++other) {
      if (other < axis) sites_before *= domain.extents[other];
      if (other != axis)
        hop.face_stride[other] = std::exchange(face_sites, face_sites * domain.extents[other]);
    }
    // Along x, an odd site's neighbours lie one pair further on than an even site's. add_hop sees to that.
    const auto stride = static_cast<int>(sites_before / 2);
    hop.step = axis == 0 ? (forward ? 0 : -1) : (forward ? stride : -stride);
    hop.wrap = hop.step + (forward ? -1 : 1) * (axis == 0 ? length / 2 : length * stride);
    return hop;
  }
};

}  // namespace miniapp::gauge
