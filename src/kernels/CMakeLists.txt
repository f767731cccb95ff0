# The families know nothing of each other, except that any may use the reductions.
add_subdirectory(reduction)
add_subdirectory(constraints)
add_subdirectory(covariant_derivative)
add_subdirectory(grid_integration)
add_subdirectory(local_hamiltonian)

# Other projects link this, as miniapp::miniapp.
get_property(families GLOBAL PROPERTY miniapp_families)
add_library(miniapp_kernels INTERFACE)
target_include_directories(miniapp_kernels INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(miniapp_kernels INTERFACE ${families} miniapp_math miniapp_core Kokkos::kokkos)
add_library(miniapp::miniapp ALIAS miniapp_kernels)
