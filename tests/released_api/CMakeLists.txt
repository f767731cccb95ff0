# This program is written against the public headers of miniapp 0.1.0, and tests/package_test.cmake builds it against
# the installed package. If it fails, mend the library and leave this folder alone. Test new interfaces elsewhere.
cmake_minimum_required(VERSION 3.22)
project(miniapp_released_api LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF) # Kokkos asks for this.
find_package(miniapp 0.1 REQUIRED)

add_executable(released_api
  main.cpp
  constraints.cpp
  context.cpp
  covariant_derivative.cpp
  grid_integration.cpp
  local_hamiltonian.cpp
  reduction.cpp)
# A unity build reads Kokkos's headers once.
set_target_properties(released_api PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(released_api PRIVATE miniapp::miniapp)

# Each header compiles alone.
add_library(lone_headers OBJECT)
target_link_libraries(lone_headers PRIVATE miniapp::miniapp)
foreach(header IN ITEMS constraints context covariant_derivative error gauge_lattice geometry grid_integration
                        local_hamiltonian pair_layout plane_waves reduction structure topology variant)
  file(CONFIGURE OUTPUT lone_${header}.cpp CONTENT "#include <miniapp/${header}.hpp>\n")
  target_sources(lone_headers PRIVATE ${PROJECT_BINARY_DIR}/lone_${header}.cpp)
endforeach()
