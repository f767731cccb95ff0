#pragma once

#include <hip/hip_runtime_api.h>

#include "core/kernel.hpp"

namespace miniapp::backend {

inline void check_hip(hipError_t status, const std::string& what) {
  if (status == hipSuccess) return;
  // The runtime keeps an error until it is asked for, and the next launch would be blamed for this one.
  static_cast<void>(hipGetLastError());
  throw ResourceError(what + ": " + hipGetErrorString(status));
}

}  // namespace miniapp::backend
