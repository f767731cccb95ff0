#pragma once

// All ranks of a context call these operations together, on contiguous device arrays and on host vectors.
// With no transport they do nothing. Otherwise they wait for the context's kernels, and return with the data
// in place.

#include "comm/transport.hpp"
#include "core/kernel.hpp"

namespace miniapp {

/// The communicator spans the ranks that a transport joins, or this process alone if the transport is empty.
inline Communicator communicator_of(const std::shared_ptr<Transport>& transport) {
  if (!transport || transport->size() == 1) return {};
  return {transport->rank(), transport->size(), transport};
}

/// The result is null only for a rank that is alone.
inline Transport* required_transport(const Communicator& ranks) {
  require(ranks.size == 1 || ranks.transport, "ranks that divide a problem's data need a transport");
  return ranks.transport.get();
}

/// The result spans the ranks that name the same group, in the order of their places.
inline Communicator split(const Communicator& ranks, int group, int place) {
  Transport* const transport = required_transport(ranks);
  return transport ? communicator_of(transport->split(group, place)) : Communicator();
}

/// The result is the same context, among other ranks.
inline Context among(const Communicator& ranks, Context context) {
  context.communicator = ranks;
  return context;
}

/// The result holds where each rank's even share of `count` items begins, and then the count.
inline std::vector<std::int64_t> first_of_shares(const Communicator& ranks, std::int64_t count) {
  std::vector<std::int64_t> firsts(ranks.size + 1, count);
  for (int rank = 0; rank < ranks.size; ++rank)
    firsts[rank] = Communicator{rank, ranks.size}.share(count).begin;
  return firsts;
}

namespace detail {

template <class T>
struct RealPart {
  using Type = T;
};
template <class T>
struct RealPart<Kokkos::complex<T>> : RealPart<T> {};

/// `communicate` calls act(bytes) on an array, or on a copy of it on the host if the transport needs one.
/// Only the bytes in `own` hold anything beforehand.
template <class Array, class Act>
void communicate(const Context& context, const Array& array, Range own, const Act& act) {
  Transport& transport = *context.communicator.transport;
  KOKKOS_ASSERT(array.span_is_contiguous());
  const std::span bytes = std::as_writable_bytes(std::span(array.data(), array.size()));
  context.space.fence("miniapp::ranks::ready");
  const Transport::Busy busy(transport);
  if (on_host || transport.takes_device_memory()) return act(bytes);
  const std::span staged = transport.staging(bytes.size());
  Kokkos::deep_copy(context.space, HostView<std::byte*>(staged.data() + own.begin, own.size()),
                    View<std::byte*>(bytes.data() + own.begin, own.size()));
  context.space.fence("miniapp::ranks::to_host");
  act(staged);
  Kokkos::deep_copy(context.space, View<std::byte*>(bytes.data(), bytes.size()),
                    HostView<std::byte*>(staged.data(), staged.size()));
  context.space.fence("miniapp::ranks::to_device");
}

template <class Array>
std::int64_t bytes_in(const Array& array) {
  return array.size() * sizeof(typename Array::value_type);
}

}  // namespace detail

/// The sum replaces the array, which holds double, float, their complex numbers, or std::int64_t. Every rank
/// gets the same bits.
template <class... Properties>
void sum_over_ranks(const Context& context, const Kokkos::View<Properties...>& array) {
  using T = typename detail::RealPart<typename Kokkos::View<Properties...>::value_type>::Type;
  if (!context.communicator.transport) return;
  detail::communicate(context, array, {0, detail::bytes_in(array)}, [&](std::span<std::byte> bytes) {
    context.communicator.transport->sum(
        std::span(reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)));
  });
}

template <class T>
void sum_over_ranks(const Context& context, std::vector<T>& values) {
  if (context.communicator.transport) context.communicator.transport->sum(std::span(values));
}

inline double total_of_ranks(const Context& context, double own) {
  return total_of_ranks(context.communicator.transport.get(), own);
}

/// Rank r holds the rows from firsts[r] up to firsts[r + 1]. Afterwards each holds all.
template <class... Properties>
void allgather_rows(const Context& context, const Kokkos::View<Properties...>& array,
                    const std::vector<std::int64_t>& firsts) {
  const Communicator& ranks = context.communicator;
  if (!ranks.transport || array.size() == 0) return;
  const std::int64_t row_bytes = detail::bytes_in(array) / firsts.back();
  detail::communicate(
      context, array, {firsts[ranks.rank] * row_bytes, firsts[ranks.rank + 1] * row_bytes},
      [&](std::span<std::byte> bytes) { ranks.transport->allgather(bytes, row_bytes, firsts); });
}

/// In this form each rank holds its even share.
template <class... Properties>
void allgather_rows(const Context& context, const Kokkos::View<Properties...>& array) {
  allgather_rows(context, array, first_of_shares(context.communicator, array.extent_int(0)));
}

/// This form gathers a host vector whose rows have `width` values.
template <class T>
void allgather_rows(const Context& context, std::vector<T>& values, std::int64_t width = 1) {
  const Communicator& ranks = context.communicator;
  if (!ranks.transport || values.empty()) return;
  ranks.transport->allgather(std::as_writable_bytes(std::span(values)), width * sizeof(T),
                             first_of_shares(ranks, std::ssize(values) / width));
}

/// Each rank sends every rank its portion of one array, and receives into its portion of the other, as in
/// Transport::all_to_all. A rank that is alone copies its portion, unless the two arrays are one.
inline void all_to_all(const Context& context, Transport::Portions sent, Transport::Portions received,
                       std::size_t item_bytes) {
  const ExecutionSpace& space = context.space;
  const View<std::byte*> from(sent.items, sent.firsts.back() * item_bytes);
  const View<std::byte*> to(received.items, received.firsts.back() * item_bytes);
  Transport* const transport = context.communicator.transport.get();
  if (!transport) {
    if (from.data() != to.data()) Kokkos::deep_copy(space, to, from);
    return;
  }
  space.fence("miniapp::ranks::ready");
  const Transport::Busy busy(*transport);
  if (on_host || transport->takes_device_memory()) return transport->all_to_all(sent, received, item_bytes);
  sent.items = transport->staging(from.size() + to.size()).data();
  received.items = sent.items + from.size();
  Kokkos::deep_copy(space, HostView<std::byte*>(sent.items, from.size()), from);
  space.fence("miniapp::ranks::to_host");
  transport->all_to_all(sent, received, item_bytes);
  Kokkos::deep_copy(space, to, HostView<std::byte*>(received.items, to.size()));
  space.fence("miniapp::ranks::to_device");
}

/// Every rank receives the values of rank 0. All must have the same number of them.
template <class... Properties>
void broadcast(const Context& context, const Kokkos::View<Properties...>& array) {
  const Communicator& ranks = context.communicator;
  if (!ranks.transport) return;
  detail::communicate(context, array, {0, ranks.rank == 0 ? detail::bytes_in(array) : 0},
                      [&](std::span<std::byte> bytes) { ranks.transport->broadcast(bytes); });
}

template <class T>
void broadcast(const Context& context, std::vector<T>& values) {
  if (context.communicator.transport)
    context.communicator.transport->broadcast(std::as_writable_bytes(std::span(values)));
}

}  // namespace miniapp
