#include "backends/device.hpp"

#include "backends/host/linux.hpp"
#include "core/kernel.hpp"

namespace miniapp::backend {

namespace {

namespace intel = sycl::ext::intel::info::device;

sycl::device device() { return ExecutionSpace().sycl_queue().get_device(); }

}  // namespace

void require_device() {
  // A build for a GPU's architecture takes only GPUs, as Kokkos does.
#ifdef KOKKOS_ARCH_INTEL_GPU
  constexpr auto type = sycl::info::device_type::gpu;
#else
  constexpr auto type = sycl::info::device_type::all;
#endif
  const std::vector<sycl::device> devices = sycl::device::get_devices(type);
  if (devices.empty())
    throw ResourceError(
        "this is a SYCL build, but no GPU or other device can be used; sycl-ls lists those that can");
  if (std::ranges::none_of(devices, [](const sycl::device& one) { return one.has(sycl::aspect::fp64); }))
    throw ResourceError(
        text("the ", devices.front().get_info<sycl::info::device::name>(), " has no double precision"));
}

std::string device_name() {
  std::string name = device().get_info<sycl::info::device::name>();
  return name.erase(name.find_last_not_of(' ') + 1);
}

std::string device_id() {
  if (device().is_cpu()) return {};
  if (!device().has(sycl::aspect::ext_intel_device_info_uuid)) return text("device ", Kokkos::device_id());
  return hexadecimal(std::as_bytes(std::span<const unsigned char>(device().get_info<intel::uuid>())));
}

std::string driver_version() { return device().get_info<sycl::info::device::driver_version>(); }

Capacity device_memory() {
  if (device().is_cpu()) return host_memory();
  const auto total = static_cast<std::int64_t>(device().get_info<sycl::info::device::global_mem_size>());
  const bool knows_free = device().has(sycl::aspect::ext_intel_free_memory);
  return {total, knows_free ? static_cast<std::int64_t>(device().get_info<intel::free_memory>()) : total};
}

std::int64_t device_memory_in_use() {
  const Capacity memory = device_memory();
  return device().is_cpu() ? 0 : memory.total - memory.available;
}

}  // namespace miniapp::backend
