miniapp_folder(
  USES core comm math kernels/grid_integration io harness workloads/electronic
  SOURCES cutoff_points.cpp density_matrix.cpp direct.cpp problem.cpp term_sizes.cpp
  KOKKOS_SOURCES workload.cpp)
