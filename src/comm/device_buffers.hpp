#pragma once

#include <cstdlib>
#include <numeric>

#include "comm/transport.hpp"
#include "core/kernel.hpp"

namespace miniapp {

/// The result is true if a message from one device array to another really arrives.
inline bool carries_device_memory(Transport& transport) {
  const ExecutionSpace space;
  constexpr int length = 1024;
  std::vector<int> message(length);
  std::iota(message.begin(), message.end(), 1);
  const auto from = upload(space, "miniapp::ranks::probe_from", message);
  const auto to = upload(space, "miniapp::ranks::probe_to", std::vector<int>(length));
  return transport.sends_to_itself(std::as_bytes(std::span(from.data(), length)),
                                   std::as_writable_bytes(std::span(to.data(), length))) &&
         download(space, to) == message;
}

/// All ranks call this together, once Kokkos has started. Device arrays then go straight to the library if
/// the user says so, or if on every rank it claims to take them and proves to.
inline void route_device_buffers(Transport& transport) {
  const char* const choice = std::getenv("MINIAPP_GPU_AWARE_MPI");
  const bool directly = choice != nullptr && *choice != '\0'
                            ? std::string_view(choice) == "1"
                            : transport.claims_device_memory() && carries_device_memory(transport);
  transport.give_device_memory(least_of_ranks(&transport, directly ? 1 : 0) == 1);
}

}  // namespace miniapp
