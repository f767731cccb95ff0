#pragma once

#include "core/kernel.hpp"

namespace miniapp::backend {

/// nvcc calls a very long kernel body instead of inlining it, and then cannot see which pointers are to
/// scratch memory. It is told here.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T* known_as_scratch(T* pointer) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isShared(pointer));
#endif
  return pointer;
}

}  // namespace miniapp::backend
