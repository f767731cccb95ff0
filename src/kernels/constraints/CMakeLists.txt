if(MINIAPP_ON_DEVICE)
  set(of_processor portable/device_small_groups.cpp)
else()
  set(of_processor portable/host_small_groups.cpp)
endif()

miniapp_family(
  USES core backends math kernels/reduction
  SOURCES detail/slots.cpp
  KOKKOS_SOURCES plan.cpp detail/slot_solver.cpp detail/multi_launch.cpp parent/one_kernel.cpp
                 portable/small_groups.cpp portable/team_groups.cpp ${of_processor})
