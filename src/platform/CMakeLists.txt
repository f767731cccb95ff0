miniapp_folder(
  USES core comm backends io
  SOURCES failure.cpp process.cpp ranks.cpp
  KOKKOS_SOURCES machine.cpp peak_memory.cpp runtime.cpp timing.cpp
  LIBRARIES nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_link_libraries(${folder_target} PRIVATE Kokkos::kokkoskernels) # The report gives its version.
set_target_properties(${folder_target} PROPERTIES UNITY_BUILD ${MINIAPP_ON_DEVICE})
