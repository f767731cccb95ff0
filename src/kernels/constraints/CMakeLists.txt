miniapp_family(
  USES core backends math kernels/reduction
  SOURCES detail/slots.cpp
  KOKKOS_SOURCES plan.cpp detail/multi_launch.cpp portable/host_small_groups.cpp)
