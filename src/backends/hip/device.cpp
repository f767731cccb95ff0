#include "backends/device.hpp"

#include "backends/hip/check.hpp"

namespace miniapp::backend {

void require_device() {
  int count = 0;
  if (const hipError_t status = hipGetDeviceCount(&count); status != hipSuccess || count == 0) {
    throw ResourceError(text("this is a HIP build, but no GPU can be used (",
                             hipGetErrorString(status == hipSuccess ? hipErrorNoDevice : status),
                             "); tools/build.sh openmp builds for the CPU"));
  }
  // Code for one AMD architecture runs on no other. A device's name for its own goes on to list features.
  hipDeviceProp_t device{};
  for (int n = 0; n < count; ++n) {
    check_hip(hipGetDeviceProperties(&device, n), "asking about the GPU");
    if (std::string_view(device.gcnArchName).starts_with(KOKKOS_ARCH_AMD_GPU)) return;
  }
  throw ResourceError(text("this build is for ", KOKKOS_ARCH_AMD_GPU, ", but the ", device.name, " is ",
                           device.gcnArchName, "; rebuild with its Kokkos_ARCH_* flag"));
}

std::string device_name() { return ExecutionSpace::hip_device_prop().name; }

std::string device_id() {
  return hexadecimal(std::as_bytes(std::span(ExecutionSpace::hip_device_prop().uuid.bytes)));
}

std::string driver_version() {
  int version = 0;
  return hipDriverGetVersion(&version) == hipSuccess ? text(version) : "";
}

Capacity device_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  check_hip(hipMemGetInfo(&free, &total), "asking for the GPU's memory");
  return {static_cast<std::int64_t>(total), static_cast<std::int64_t>(free)};
}

std::int64_t device_memory_in_use() {
  const Capacity memory = device_memory();
  return memory.total - memory.available;
}

}  // namespace miniapp::backend
