#include "platform/failure.hpp"

#include <new>
#include <string_view>
#include <system_error>
#include <typeinfo>

#include "core/host_loops.hpp"
#include "miniapp/error.hpp"

namespace miniapp::platform {

namespace {

template <class... Types>
bool is_any_of(const std::exception& error) {
  return (... || (dynamic_cast<const Types*>(&error) != nullptr));
}

}  // namespace

Fault fault_of(const std::exception& error) {
  if (is_any_of<InputError>(error)) return Fault::input;
  if (is_any_of<ResourceError, std::bad_alloc, std::system_error>(error)) return Fault::machine;
  // Kokkos throws a plain runtime_error for everything. Without a device, only an allocation can fail through
  // no fault of its caller.
  const bool is_from_kokkos = typeid(error) == typeid(std::runtime_error);
  const bool is_allocation =
      std::string_view(error.what()).find("failed to allocate") != std::string_view::npos;
  return is_from_kokkos && (is_allocation || !device_is_host()) ? Fault::machine : Fault::program;
}

}  // namespace miniapp::platform
