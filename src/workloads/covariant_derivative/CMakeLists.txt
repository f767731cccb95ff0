miniapp_folder(
  USES core comm kernels/covariant_derivative harness
  KOKKOS_SOURCES problem.cpp workload.cpp)
