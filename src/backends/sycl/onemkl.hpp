#pragma once

#include <oneapi/mkl/exceptions.hpp>

#include "backends/standard_number.hpp"

// oneMKL's calls go to the execution space's queue, and only an in-order queue runs them after its kernels.
#ifndef KOKKOS_IMPL_SYCL_USE_IN_ORDER_QUEUES
#error "miniapp needs a Kokkos whose SYCL queues are in order"
#endif

namespace miniapp::backend {

/// A failure of the library or of the device becomes a ResourceError.
template <class Call>
void call_onemkl(const Call& call) {
  try {
    call();
  } catch (const oneapi::mkl::exception& error) {
    throw ResourceError(text("oneMKL failed: ", error.what()));
  } catch (const sycl::exception& error) {
    throw ResourceError(text("the SYCL device failed in oneMKL: ", error.what()));
  }
}

}  // namespace miniapp::backend
