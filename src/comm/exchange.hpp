#pragma once

#include "comm/transport.hpp"
#include "core/kernel.hpp"

namespace miniapp {

/// A rank passes these buffers to its neighbours repeatedly, while its kernels go on.
class NeighbourExchange {
 public:
  explicit NeighbourExchange(const Context& context) : m_context(context) {}

  /// On the new route, this rank sends to rank `to` and gets as many bytes from rank `from`. Both may be
  /// this rank itself. All ranks give one number to one route.
  void add_route(int number, std::size_t bytes, int to, int from) {
    Route& route = m_routes[number] = {to, from};
    route.outgoing = allocate<std::byte*>(m_context.space, "miniapp::exchange::outgoing", bytes);
    route.incoming = allocate<std::byte*>(m_context.space, "miniapp::exchange::incoming", bytes);
    if (to == m_context.communicator.rank) return;
    require(m_context.communicator.transport != nullptr, "ranks that have neighbours need a transport");
    if (on_host || m_context.communicator.transport->takes_device_memory()) return;
    route.staged =
        Staged(Kokkos::view_alloc(Kokkos::WithoutInitializing, "miniapp::exchange::staged"), bytes);
  }

  const View<std::byte*>& outgoing(int number) const { return m_routes.at(number).outgoing; }
  const View<std::byte*>& incoming(int number) const { return m_routes.at(number).incoming; }

  /// `exchange` sends what the kernels launched so far put in the outgoing buffers of these routes, and calls
  /// `meanwhile` while it travels. Kernels launched afterwards find it in the incoming buffers.
  void exchange(std::span<const int> numbers, const std::function<void()>& meanwhile) const {
    const ExecutionSpace& space = m_context.space;
    std::vector<const Route*> staged;
    std::vector<Transport::Message> sends, receives;
    for (const int number : numbers) {
      const Route& route = m_routes.at(number);
      if (route.to == m_context.communicator.rank) {
        Kokkos::deep_copy(space, route.incoming, route.outgoing);
        continue;
      }
      const std::size_t bytes = route.outgoing.size();
      std::byte* const host = route.staged.data();
      if (host) staged.push_back(&route);
      sends.push_back({route.to, number, {host ? host : route.outgoing.data(), bytes}});
      receives.push_back({route.from, number, {host ? host + bytes : route.incoming.data(), bytes}});
    }
    if (sends.empty()) return meanwhile();

    Transport& transport = *m_context.communicator.transport;
    space.fence("miniapp::exchange::packed");
    {
      const Transport::Busy busy(transport);
      for (const Route* route : staged) Kokkos::deep_copy(space, route->on_host(0), route->outgoing);
      space.fence("miniapp::exchange::to_host");
      transport.start_messages(sends, receives);
    }
    meanwhile();
    transport.finish_messages();
    for (const Route* route : staged) Kokkos::deep_copy(space, route->incoming, route->on_host(1));
  }

 private:
  /// A staging buffer is twice a route's length. It is pinned host memory, which the device copies at full
  /// speed.
  using Staged = Kokkos::View<std::byte* [2], Kokkos::LayoutLeft, Kokkos::SharedHostPinnedSpace>;

  struct Route {
    int to = 0, from = 0;
    View<std::byte*> outgoing = {}, incoming = {};
    Staged staged = {};

    HostView<std::byte*> on_host(int half) const {
      return HostView<std::byte*>(staged.data() + half * outgoing.size(), outgoing.size());
    }
  };

  Context m_context;
  std::map<int, Route> m_routes;
};

}  // namespace miniapp
