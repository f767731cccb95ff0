#pragma once

// Only the faces that are needed travel, and every site is written once: those of the interior while the halo
// is on its way, and those of the exterior when it has come.

#include "kernels/covariant_derivative/detail/plan.hpp"

namespace miniapp::gauge {
namespace portable {

template <class T, int Spins>
struct Shift {
  using Readers = LinkReader<T>;
  static constexpr bool takes_all_sides = false;
  Hop hop;
  const std::byte* in;
  std::byte* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Site& site, Readers& read_link) const {
    Spinor<T, Spins> sum;
    add_hop(hop, site, read_link, in, sum);
    sum.store(out, hop.record_of(site));
  }
};

/// A thread keeps its link in registers for every right-hand side. The neighbour must not be in a halo.
template <class T, int Spins>
struct ShiftOfAllSides {
  using Readers = LinkReader<T>;
  static constexpr bool takes_all_sides = true;
  Hop hop;
  int sides;
  const std::byte* in;
  std::byte* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Site& site, Readers& read_link) const {
    using Field = Spinor<T, Spins>;
    const std::uint32_t neighbour = hop.neighbour(site);
    auto link = read_link(hop.links, hop.forward ? site.index : neighbour, hop.link_reals);
    if (!hop.forward) link = link.adjoint();
    const bool negated = hop.negated && hop.on_face(site);
    MINIAPP_NO_UNROLL
    for (int side = 0; side < sides; ++side) {
      Field sum;
      add_product<false>(link, Field::from(Field::Stored::load(in, neighbour + side * hop.records), negated),
                         sum);
      sum.store(out, site.index + side * hop.records);
    }
  }
};

/// The right-hand sides of a few sites follow one another, and find their links in cache.
template <class T, int Spins, int Form>
struct Laplacian {
  using Readers = LinkReader<T>[direction_count];
  static constexpr bool takes_all_sides = false;
  std::array<Hop, direction_count> hops;
  const std::byte* in;
  std::byte* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Site& site, Readers& readers) const {
    auto sum = Spinor<T, Spins>::load(in, hops[0].record_of(site));
    sum.scale(-direction_count);
    for (int axis = 0; axis < dimensions; ++axis) {
      add_hop<true, Form>(hops[axis], site, readers[axis], in, sum);
      add_hop<false, Form>(hops[axis + dimensions], site, readers[axis + dimensions], in, sum);
    }
    sum.store(out, hops[0].record_of(site));
  }
};

/// `apply` runs a stencil that reaches in these directions, as `inner` where it meets no halo and `outer`
/// elsewhere.
template <class T, int Spins, class Inner, class Outer>
void apply(const std::string& name, const Plan& plan, const std::vector<int>& directions, int slab,
           const Inner& inner, const Outer& outer) {
  Subdomain interior(plan.sites.domain);
  std::vector<Subdomain> exterior;
  for (const int direction : directions) {
    const Hop& hop = plan.hops[direction];
    if (hop.halo) exterior.push_back(interior.peel(hop.axis, hop.forward));
  }
  const auto launch = [&](const char* part, const Subdomain& subdomain, const auto& stencil) {
    for_each_site("miniapp::covariant_derivative::" + name + part, plan.space, plan.sites, subdomain,
                  stencil.takes_all_sides ? 1 : plan.sides, plan.team_size, stencil, slab);
  };
  plan.exchange<T, Spins>(directions, inner.in, [&] { launch("_interior", interior, inner); });
  for (const Subdomain& subdomain : exterior) launch("_exterior", subdomain, outer);
}

template <class T, int Spins>
void shift(Spinor<T, Spins>, const Plan& plan, int direction, const Spinors& from, const Spinors& to) {
  const std::byte* const in = from.bytes.data();
  std::byte* const out = to.bytes.data();
  const Shift<T, Spins> stencil{plan.hops[direction], in, out};
  // A CPU keeps a row's links in its cache instead, and has fewer streams to follow.
  if constexpr (!on_host) {
    if (plan.sides > 1)
      return apply<T, Spins>("shift", plan, {direction}, whole_slab,
                             ShiftOfAllSides<T, Spins>{stencil.hop, plan.sides, in, out}, stencil);
  }
  apply<T, Spins>("shift", plan, {direction}, whole_slab, stencil, stencil);
}

template <class T, int Spins, int Form>
void laplacian_of_form(const Plan& plan, const Spinors& from, const Spinors& to) {
  const std::byte* const in = from.bytes.data();
  std::byte* const out = to.bytes.data();
  // The directions go from t down to x, each forward and then backward.
  apply<T, Spins>("laplacian", plan, {3, 7, 2, 6, 1, 5, 0, 4}, plan.slab,
                  Laplacian<T, Spins, Form>{plan.hops, in, out},
                  Laplacian<T, Spins, any_form>{plan.hops, in, out});
}

/// Unlike a shift, this is not bound by memory alone, so its interior is compiled for each form of link.
template <class T, int Spins>
void laplacian(Spinor<T, Spins>, const Plan& plan, const Spinors& from, const Spinors& to) {
  const int reals = plan.links.stored().reals;
  if (reals == full_form) return laplacian_of_form<T, Spins, full_form>(plan, from, to);
  if (reals == two_row_form) return laplacian_of_form<T, Spins, two_row_form>(plan, from, to);
  laplacian_of_form<T, Spins, minimal_form>(plan, from, to);
}

}  // namespace portable
}  // namespace miniapp::gauge
