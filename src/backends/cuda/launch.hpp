#pragma once

#include <cuda_runtime.h>

#include "core/kernel.hpp"

namespace miniapp::backend {

inline void check_cuda(cudaError_t status, const std::string& what) {
  if (status == cudaSuccess) return;
  // The runtime keeps an error until it is asked for, and the next launch would be blamed for this one.
  static_cast<void>(cudaGetLastError());
  throw ResourceError(what + ": " + cudaGetErrorString(status));
}

/// `with_constant` calls launch(std::integral_constant<int, value>), for a value that is one of the Choices.
template <int... Choices, class Launch>
void with_constant(int value, const Launch& launch) {
  ((value == Choices ? launch(std::integral_constant<int, Choices>()) : void()), ...);
}

struct CudaLaunch {
  dim3 blocks;
  int threads = 0;
  std::size_t shared_bytes = 0;
};

template <class Kernel>
void allow_shared_bytes(Kernel kernel, std::size_t bytes, const std::string& label) {
  check_cuda(
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(bytes)),
      label);
}

/// The result is how many blocks of a kernel the device runs at once.
template <class Kernel>
int resident_blocks(const ExecutionSpace& space, Kernel kernel, int threads, std::size_t shared_bytes) {
  const std::string label = "finding a kernel's occupancy";
  allow_shared_bytes(kernel, shared_bytes, label);
  int blocks = 0;
  check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes), label);
  return blocks * space.cuda_device_prop().multiProcessorCount;
}

/// `launch_cuda` launches a kernel on the instance's stream, so that Kokkos Tools see it like any other
/// kernel.
template <class... Parameters, class... Arguments>
void launch_cuda(const ExecutionSpace& space, const std::string& label, const CudaLaunch& shape,
                 void (*kernel)(Parameters...), const Arguments&... arguments) {
  if (shape.blocks.x == 0 || shape.blocks.y == 0 || shape.blocks.z == 0) return;
  if (shape.shared_bytes > 0) allow_shared_bytes(kernel, shape.shared_bytes, label);
  std::uint64_t id = 0;
  Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(space), &id);
  kernel<<<shape.blocks, shape.threads, shape.shared_bytes, space.cuda_stream()>>>(arguments...);
  Kokkos::Tools::endParallelFor(id);
  check_cuda(cudaGetLastError(), label);
}

}  // namespace miniapp::backend
