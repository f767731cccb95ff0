miniapp_folder(
  USES core comm math kernels/grid_integration io harness workloads/electronic
  SOURCES direct.cpp problem.cpp
  KOKKOS_SOURCES workload.cpp)
