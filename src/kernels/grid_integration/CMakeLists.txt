if(MINIAPP_ON_DEVICE)
  set(of_processor parent/device_pairs.cpp portable/device_steps.cpp portable/device_products.cpp)
else()
  set(of_processor parent/host_pairs.cpp portable/host_steps.cpp)
endif()

miniapp_family(
  USES core comm backends math kernels/reduction
  SOURCES detail/tiling.cpp detail/regions.cpp
  KOKKOS_SOURCES plan.cpp detail/tiles.cpp parent/steps.cpp ${of_processor})
