if(MINIAPP_ON_DEVICE)
  set(portable portable/device_steps.cpp portable/device_products.cpp)
else()
  set(portable portable/host_steps.cpp)
endif()

miniapp_family(
  USES core comm backends math kernels/reduction
  SOURCES detail/tiling.cpp
  KOKKOS_SOURCES plan.cpp detail/tiles.cpp parent/pair_products.cpp ${portable})
