miniapp_folder(
  SOURCES launch_parameters.cpp
  KOKKOS_SOURCES host_loops.cpp)
