#pragma once

#include <rocblas/rocblas.h>

#include "core/kernel.hpp"

namespace miniapp::backend {

/// rocSOLVER returns rocBLAS's statuses too.
inline void check_rocblas(rocblas_status status, const char* function) {
  if (status != rocblas_status_success)
    throw ResourceError(text(function, " failed: ", rocblas_status_to_string(status)));
}

/// The process has one handle, which keeps and grows the libraries' workspace. It is set to the space's
/// stream.
inline rocblas_handle rocblas_on(const ExecutionSpace& space) {
  static const rocblas_handle handle = [] {
    rocblas_handle created = nullptr;
    check_rocblas(rocblas_create_handle(&created), "rocblas_create_handle");
    Kokkos::push_finalize_hook([created] { rocblas_destroy_handle(created); });
    return created;
  }();
  hipStream_t last = nullptr;
  check_rocblas(rocblas_get_stream(handle, &last), "rocblas_get_stream");
  if (last != space.hip_stream()) {
    Kokkos::fence("miniapp::rocblas::change_stream");  // Work in the last stream may still use the workspace.
    check_rocblas(rocblas_set_stream(handle, space.hip_stream()), "rocblas_set_stream");
  }
  return handle;
}

}  // namespace miniapp::backend
