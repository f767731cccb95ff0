miniapp_folder(
  USES dft workloads/constraints workloads/scf
  KOKKOS_SOURCES workload.cpp)
