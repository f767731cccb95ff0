#pragma once

#include "core/kernel.hpp"

namespace miniapp::backend {

/// The build's device runs at most this many threads in step: a warp, a wavefront or a sub-group. Layouts
/// interleave this many items, and teams are rounded up to it. No answer depends on it, beyond rounding.
#if defined(KOKKOS_ENABLE_CUDA)
constexpr int sub_group_size = Kokkos::Impl::CudaTraits::WarpSize;
#elif defined(KOKKOS_ENABLE_HIP)
constexpr int sub_group_size = Kokkos::Impl::HIPTraits::WarpSize;
#elif defined(KOKKOS_ARCH_INTEL_GPU)
constexpr int sub_group_size = 32;
#else  // A device that is known only at run time gets the widest that any has.
constexpr int sub_group_size = on_host ? 1 : 64;
#endif

/// The device in use takes vectors of up to this many threads.
inline int longest_vector() { return std::min(int{sub_group_size}, TeamPolicy::vector_length_max()); }

}  // namespace miniapp::backend
