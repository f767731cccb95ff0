miniapp_folder(
  USES core comm math kernels/local_hamiltonian dft harness workloads/electronic
  SOURCES band_checks.cpp direct.cpp
  KOKKOS_SOURCES workload.cpp)
