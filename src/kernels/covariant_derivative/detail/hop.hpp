#pragma once

// A hop is one direction's term at one site. Every variant is made of hops.

#include "kernels/covariant_derivative/detail/link_reader.hpp"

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
  std::uint32_t records = 0, face_records = 0;  ///< Each right-hand side has this many in a field and a halo.
  int link_reals = 0;
  const std::byte* links = nullptr;
  /// The halo is null if the domain is its own neighbour. A forward halo holds spinors. A backward one holds
  /// them already multiplied by their links, which belong to the sender.
  const std::byte* halo = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION bool on_face(const Site& site) const { return site.along(axis) == edge; }

  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t place_in_face(const Site& site) const {
    return site.x * face_stride[0] + site.y * face_stride[1] + site.z * face_stride[2] +
           site.t * face_stride[3] + site.side * face_records;
  }
  /// A spinor field has the site's value in this record.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t record_of(const Site& site) const {
    return site.index + site.side * records;
  }

  /// The result is the neighbour's index, unless it is in a halo.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t neighbour(const Site& site) const {
    return site.mirror + (on_face(site) ? wrap : step) + (axis == 0 ? site.x & 1 : 0);
  }

  /// The result is the layer of the domain that holds the face.
  Subdomain face(const Domain& domain) const { return Subdomain(domain).peel(axis, forward); }
};

/// A Laplacian reads more streams than a CPU can foresee. This asks for a record a few sites along the row.
[[gnu::always_inline]] inline void prefetch_after(const std::byte* field, std::uint32_t record,
                                                  std::size_t bytes) {
  constexpr std::size_t ahead = 8, cache_line = 64;
  for (std::size_t done = 0; done < bytes; done += cache_line)
    __builtin_prefetch(field + (record + ahead) * bytes + done);
}

/// Code that is compiled for this form serves every form of link, and may read a halo.
constexpr int any_form = 0;

/// With a number of reals for `Form`, the neighbour must not be in a halo, and the hop has no branch.
template <bool Forward, int Form = any_form, class Reader, class T, int Spins>
KOKKOS_FORCEINLINE_FUNCTION void add_hop(const Hop& hop, const Site& site, Reader& read_link,
                                         const std::byte* in, Spinor<T, Spins>& sum) {
  const bool leaves = hop.on_face(site), remote = Form == any_form && leaves && hop.halo;
  const int reals = Form == any_form ? hop.link_reals : Form;
  const std::uint32_t neighbour = hop.neighbour(site);
  if constexpr (on_host) {
    prefetch_after(in, neighbour + site.side * hop.records, sizeof(typename Spinor<T, Spins>::Stored));
    prefetch_after(hop.links, Forward ? site.index : neighbour, reals * sizeof(LinkRecord<T, 2>) / 2);
  }
  // The spinor is unpacked only once the link is on its way too.
  const auto stored = Spinor<T, Spins>::Stored::load(
      remote ? hop.halo : in, remote ? hop.place_in_face(site) : neighbour + site.side * hop.records);
  const auto link =
      Forward || !remote ? read_link(hop.links, Forward ? site.index : neighbour, reals) : Reader::unit();
  add_product<!Forward>(link, Spinor<T, Spins>::from(stored, leaves && hop.negated), sum);
}

template <class Reader, class Field>
KOKKOS_FORCEINLINE_FUNCTION void add_hop(const Hop& hop, const Site& site, Reader& read_link,
                                         const std::byte* in, Field& sum) {
  hop.forward ? add_hop<true>(hop, site, read_link, in, sum) : add_hop<false>(hop, site, read_link, in, sum);
}

/// The kernel fills the buffer for the neighbour that lies across a hop's face, which needs it for the
/// opposite hop.
template <class T, int Spins>
struct PackFace {
  using Readers = LinkReader<T>;
  Hop hop;
  const std::byte* in;
  std::byte* buffer;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Site& site, Readers& read_link) const {
    if (!hop.on_face(site)) return;
    auto stored = Spinor<T, Spins>::Stored::load(in, hop.record_of(site));
    if (!hop.forward) return stored.store(buffer, hop.place_in_face(site));
    Spinor<T, Spins> product;
    add_product<true>(read_link(hop.links, site.index, hop.link_reals), product.from(stored), product);
    product.store(buffer, hop.place_in_face(site));
  }
};

}  // namespace miniapp::gauge
