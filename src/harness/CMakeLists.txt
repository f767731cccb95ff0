miniapp_folder(
  USES core comm backends io platform
  SOURCES memory.cpp schedule.cpp tuner.cpp verify.cpp workload.cpp
  KOKKOS_SOURCES back_end_checks.cpp iterations.cpp run.cpp)
set_target_properties(${folder_target} PROPERTIES UNITY_BUILD ${MINIAPP_ON_DEVICE})
