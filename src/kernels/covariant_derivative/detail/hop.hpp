#pragma once

// A hop is one direction's term at one site. Every variant is made of hops.

#include "kernels/covariant_derivative/detail/link.hpp"

namespace miniapp::gauge {

/// A Hop says how a domain's sites find their neighbours in one direction.
struct Hop {
  int axis = 0;
  bool forward = true;
  bool negated = false;  ///< It is set if leaving the domain this way crosses an antiperiodic boundary.
  int edge = 0;          ///< The face whose neighbours are outside the domain has this coordinate.
  int step = 0;          ///< A site's neighbour is this far from its mirror.
  int wrap = 0;          ///< It replaces `step` on the face, if the domain is its own neighbour.
  std::uint32_t face_stride[dimensions] = {};
  int link_reals = 0;
  const std::byte* links = nullptr;
  /// The halo is null if the domain is its own neighbour. A forward halo holds spinors. A backward one holds
  /// them already multiplied by their links, which belong to the sender.
  const std::byte* halo = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION bool on_face(const Site& site) const { return site.along(axis) == edge; }

  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t place_in_face(const Site& site) const {
    return site.x * face_stride[0] + site.y * face_stride[1] + site.z * face_stride[2] +
           site.t * face_stride[3];
  }

  /// The result is the layer of the domain that holds the face.
  Subdomain face(const Domain& domain) const { return Subdomain(domain).peel(axis, forward); }
};

/// Code that is compiled for this form serves every form of link, and may read a halo.
constexpr int any_form = 0;

/// With a number of reals for `Form`, the neighbour must not be in a halo, and the hop has no branch.
template <bool Forward, int Form = any_form, class T, int Spins>
KOKKOS_FORCEINLINE_FUNCTION void add_hop(const Hop& hop, const Site& site, const std::byte* in,
                                         Spinor<T, Spins>& sum) {
  const bool leaves = hop.on_face(site), remote = Form == any_form && leaves && hop.halo;
  const int reals = Form == any_form ? hop.link_reals : Form;
  const std::uint32_t neighbour =
      site.mirror + (leaves ? hop.wrap : hop.step) + (hop.axis == 0 ? site.x & 1 : 0);
  // The spinor is unpacked only once the link is on its way too.
  const auto stored =
      Spinor<T, Spins>::Stored::load(remote ? hop.halo : in, remote ? hop.place_in_face(site) : neighbour);
  const auto link = Forward || !remote ? load_link<T>(hop.links, Forward ? site.index : neighbour, reals)
                                       : Link<RealOf<T>>::unit();
  add_product<!Forward>(link, Spinor<T, Spins>::from(stored, leaves && hop.negated), sum);
}

template <class Field>
KOKKOS_FORCEINLINE_FUNCTION void add_hop(const Hop& hop, const Site& site, const std::byte* in, Field& sum) {
  hop.forward ? add_hop<true>(hop, site, in, sum) : add_hop<false>(hop, site, in, sum);
}

/// The kernel fills the buffer for the neighbour that lies across a hop's face, which needs it for the
/// opposite hop.
template <class T, int Spins>
struct PackFace {
  Hop hop;
  const std::byte* in;
  std::byte* buffer;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Site& site) const {
    if (!hop.on_face(site)) return;
    auto stored = Spinor<T, Spins>::Stored::load(in, site.index);
    if (!hop.forward) return stored.store(buffer, hop.place_in_face(site));
    Spinor<T, Spins> product;
    add_product<true>(load_link<T>(hop.links, site.index, hop.link_reals), product.from(stored), product);
    product.store(buffer, hop.place_in_face(site));
  }
};

}  // namespace miniapp::gauge
