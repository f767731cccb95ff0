miniapp_family(
  USES core comm backends
  SOURCES detail/rank_grid.cpp
  KOKKOS_SOURCES plan.cpp fields.cpp)
