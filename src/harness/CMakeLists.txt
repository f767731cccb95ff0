miniapp_folder(
  USES core comm backends io platform
  SOURCES memory.cpp tuner.cpp verify.cpp workload.cpp
  KOKKOS_SOURCES run.cpp)
