if(MINIAPP_ON_DEVICE)
  set(portable portable/fused_sticks.cpp portable/fused_planes.cpp)
else()
  set(portable portable/lanes.cpp)
endif()

miniapp_family(
  USES core comm backends math
  SOURCES portable/stick_map.cpp
  KOKKOS_SOURCES plan.cpp detail/subspace.cpp parent/band_by_band.cpp portable/batched.cpp
                 portable/library_planes.cpp ${portable})
