miniapp_folder(
  USES comm math kernels/reduction harness
  KOKKOS_SOURCES workload.cpp)
