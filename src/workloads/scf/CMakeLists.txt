miniapp_folder(
  USES backends math dft io platform harness workloads/electronic
  SOURCES counts.cpp input.cpp
  KOKKOS_SOURCES finite_differences.cpp scf_run.cpp workload.cpp)
set_target_properties(${folder_target} PROPERTIES UNITY_BUILD ${MINIAPP_ON_DEVICE})
