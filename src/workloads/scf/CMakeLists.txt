miniapp_folder(
  USES core comm backends math dft io platform harness workloads/electronic
  SOURCES counts.cpp estimates.cpp input.cpp
  KOKKOS_SOURCES finite_differences.cpp scf_run.cpp workload.cpp)
set_target_properties(${folder_target} PROPERTIES UNITY_BUILD ${MINIAPP_ON_DEVICE})
