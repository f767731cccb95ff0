#include "comm/redistribution.hpp"

#include <numeric>

#include "comm/collectives.hpp"

namespace miniapp {

namespace {

using Side = Redistribution::Side;
using Piece = Redistribution::Piece;

/// The pieces are in order of the other rank, whose own begin at `first_pieces`.
Side make_side(const ExecutionSpace& space, const std::vector<Piece>& pieces,
               std::vector<std::int64_t> first_pieces) {
  std::vector<std::int64_t> offsets(pieces.size()), places(pieces.size() + 1);
  for (std::size_t n = 0; n < pieces.size(); ++n) {
    offsets[n] = pieces[n].offset;
    places[n + 1] = places[n] + pieces[n].length;
  }
  for (std::int64_t& first : first_pieces) first = places[first];
  return {upload(space, "miniapp::redistribution::offsets", offsets),
          upload(space, "miniapp::redistribution::places", places), std::move(first_pieces),
          allocate<double*>(space, "miniapp::redistribution::buffer", places.back())};
}

/// The kernel calls move(index in the rank's array, its number in the buffer) for every number of every
/// piece.
template <class Move>
void for_each_number(const char* label, const ExecutionSpace& space, const Side& side, const Move& move) {
  constexpr int threads_per_piece = on_host ? 1 : 16;
  const Unmanaged<const std::int64_t*> offsets = side.offsets, places = side.places;
  const Unmanaged<double*> buffer = side.buffer;
  for_each_in_rows(
      label, space, offsets.extent_int(0), threads_per_piece, KOKKOS_LAMBDA(std::int64_t piece, int thread) {
        const std::int64_t shift = offsets(piece) - places(piece), end = places(piece + 1);
        for (std::int64_t n = places(piece) + thread; n < end; n += threads_per_piece)
          move(n + shift, buffer(n));
      });
}

void send(const Context& context, const View<const double*>& values, const Side& from, const Side& to) {
  for_each_number(
      "miniapp::redistribution::pack", context.space, from,
      KOKKOS_LAMBDA(std::int64_t index, double& packed) { packed = values(index); });
  all_to_all(context, {reinterpret_cast<std::byte*>(from.buffer.data()), from.firsts},
             {reinterpret_cast<std::byte*>(to.buffer.data()), to.firsts}, sizeof(double));
}

}  // namespace

Redistribution::Redistribution(const Context& context, const std::vector<Piece>& held, const Locate& locate)
    : m_context(context) {
  Transport* const transport = required_transport(context.communicator);
  std::vector<std::int64_t> firsts(context.communicator.size + 1);
  for (const Piece& piece : held) ++firsts[piece.owner + 1];
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
  std::vector<Piece> pieces(held.size());
  for (std::vector<std::int64_t> next = firsts; const Piece& piece : held)
    pieces[next[piece.owner]++] = piece;
  m_holder = make_side(context.space, pieces, firsts);

  const std::vector<std::int64_t> first_asked = first_received(transport, firsts);
  if (transport) {
    std::vector<Piece> asked(first_asked.back());
    transport->all_to_all({reinterpret_cast<std::byte*>(pieces.data()), firsts},
                          {reinterpret_cast<std::byte*>(asked.data()), first_asked}, sizeof(Piece));
    pieces = std::move(asked);
  }
  for (Piece& piece : pieces) piece.offset = locate ? locate(piece.name) : piece.name;
  m_owner = make_side(context.space, pieces, first_asked);
  if (!transport) m_owner.buffer = m_holder.buffer;
}

void Redistribution::copy_from_owners(const View<const double*>& owned, const View<double*>& held) const {
  send(m_context, owned, m_owner, m_holder);
  for_each_number(
      "miniapp::redistribution::copy", m_context.space, m_holder,
      KOKKOS_LAMBDA(std::int64_t index, double packed) { held(index) = packed; });
}

void Redistribution::add_to_owners(const View<const double*>& held, const View<double*>& owned) const {
  send(m_context, held, m_holder, m_owner);
  // Several ranks may hold one number, unless a single thread takes their pieces in turn.
  const bool serial = on_host && m_context.space.concurrency() == 1;
  for_each_number(
      "miniapp::redistribution::add", m_context.space, m_owner,
      KOKKOS_LAMBDA(std::int64_t index, double packed) {
        if (serial) {
          owned(index) += packed;
        } else {
          Kokkos::atomic_add(&owned(index), packed);
        }
      });
}

}  // namespace miniapp
