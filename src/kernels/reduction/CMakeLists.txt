miniapp_family(
  USES core backends
  KOKKOS_SOURCES plan.cpp)
