#include "backends/device.hpp"

#include "backends/cuda/launch.hpp"
#include "backends/cuda/nvml.hpp"

namespace miniapp::backend {

void require_device() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) {
    throw ResourceError(text("this is a CUDA build, but no GPU can be used (", cudaGetErrorString(status),
                             "); tools/build.sh openmp builds for the CPU"));
  }
  // Kokkos would abort on an older GPU, and on a newer one would time code that was not compiled for it.
  constexpr int built_major = KOKKOS_IMPL_ARCH_NVIDIA_GPU / 10,
                built_minor = KOKKOS_IMPL_ARCH_NVIDIA_GPU % 10;
  cudaDeviceProp device{};
  for (int n = 0; n < count; ++n) {
    check_cuda(cudaGetDeviceProperties(&device, n), "asking about the GPU");
    if (device.major == built_major && device.minor >= built_minor) return;
  }
  throw ResourceError(text("this build is for compute capability ", built_major, ".", built_minor,
                           ", but the ", device.name, " has ", device.major, ".", device.minor,
                           "; rebuild with its Kokkos_ARCH_* flag"));
}

std::string device_name() { return ExecutionSpace().cuda_device_prop().name; }

std::string device_id() {
  const cudaUUID_t uuid = ExecutionSpace().cuda_device_prop().uuid;
  return hexadecimal(std::as_bytes(std::span(uuid.bytes)));
}

std::string driver_version() {
  constexpr unsigned longest = 80;
  char version[longest] = {};
  Nvml().call("nvmlSystemGetDriverVersion", version + 0, longest);
  return version;
}

Capacity device_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total), "asking for the GPU's memory");
  return {static_cast<std::int64_t>(total), static_cast<std::int64_t>(free)};
}

std::int64_t device_memory_in_use() {
  const Capacity memory = device_memory();
  return memory.total - memory.available;
}

}  // namespace miniapp::backend
