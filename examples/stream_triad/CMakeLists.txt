miniapp_folder(
  USES core math harness
  KOKKOS_SOURCES workload.cpp)
