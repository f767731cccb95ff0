miniapp_family(
  USES core backends math kernels/reduction
  SOURCES detail/slots.cpp
  KOKKOS_SOURCES plan.cpp detail/coupled.cpp portable/small_groups.cpp)
