#pragma once

// Only the faces that are needed travel, and every site is written once: those of the interior while the halo
// is on its way, and those of the exterior when it has come.

#include "kernels/covariant_derivative/detail/plan.hpp"

namespace miniapp::gauge::portable {

template <class T, int Spins>
struct Shift {
  Hop hop;
  const std::byte* in;
  std::byte* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Site& site) const {
    Spinor<T, Spins> sum;
    add_hop(hop, site, in, sum);
    sum.store(out, site.index);
  }
};

template <class T, int Spins, int Form>
struct Laplacian {
  std::array<Hop, direction_count> hops;
  const std::byte* in;
  std::byte* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Site& site) const {
    auto sum = Spinor<T, Spins>::load(in, site.index);
    sum.scale(-direction_count);
    for (int axis = 0; axis < dimensions; ++axis) {
      add_hop<true, Form>(hops[axis], site, in, sum);
      add_hop<false, Form>(hops[axis + dimensions], site, in, sum);
    }
    sum.store(out, site.index);
  }
};

/// `apply` runs a stencil that reaches in these directions, as `inner` where it meets no halo and `outer`
/// elsewhere. The interior goes in slabs of planes along z.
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
                  plan.team_size, stencil);
  };
  plan.exchange<T, Spins>(directions, inner.in, [&] {
    while (interior.pairs() > 0) launch("_interior", interior.peel(2, false, slab), inner);
  });
  for (const Subdomain& subdomain : exterior) launch("_exterior", subdomain, outer);
}

template <class T, int Spins>
void shift(Spinor<T, Spins>, const Plan& plan, int direction, const Spinors& from, const Spinors& to) {
  const std::byte* const in = from.bytes.data();
  std::byte* const out = to.bytes.data();
  const Shift<T, Spins> stencil{plan.hops[direction], in, out};
  apply<T, Spins>("shift", plan, {direction}, plan.sites.domain.extents[2], stencil, stencil);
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

}  // namespace miniapp::gauge::portable
