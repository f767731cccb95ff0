find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(miniapp_tests
  main.cpp
  constraints_test.cpp
  conventions_test.cpp
  grid_integration_test.cpp
  local_hamiltonian_test.cpp
  reduction_test.cpp
  verification_test.cpp)
if(Kokkos_ENABLE_CUDA)
  target_sources(miniapp_tests PRIVATE ${PROJECT_SOURCE_DIR}/src/app/driver_cuda.cpp)
  target_link_options(miniapp_tests PRIVATE LINKER:--as-needed)
endif()
set_target_properties(miniapp_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(miniapp_tests PRIVATE miniapp_kernels miniapp_app GTest::gtest)
miniapp_compile_options(miniapp_tests KOKKOS)

# A CUDA build may be made where it cannot run, so its cases are listed at test time.
gtest_discover_tests(miniapp_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST
                     NO_PRETTY_VALUES)
