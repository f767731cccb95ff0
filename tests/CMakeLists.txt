find_package(GTest REQUIRED)
include(GoogleTest)

# These need no Kokkos, and so never meet a device compiler.
add_library(miniapp_host_tests OBJECT math/neighbours_test.cpp math/shares_test.cpp
            platform/evidence_test.cpp harness/tuner_test.cpp
            workloads/counts_test.cpp backends/libraries_test.cpp app/self_test_test.cpp)
target_link_libraries(miniapp_host_tests PRIVATE GTest::gtest)
target_include_directories(miniapp_host_tests PRIVATE .)
miniapp_compile_options(miniapp_host_tests)

miniapp_executable(miniapp_tests KOKKOS
  main.cpp
  kernels/constraints_test.cpp
  backends/dense_test.cpp
  app/conventions_test.cpp
  app/failures_test.cpp
  kernels/covariant_derivative_test.cpp
  dft/dft_test.cpp
  kernels/grid_integration_test.cpp
  kernels/local_hamiltonian_test.cpp
  comm/divided_test.cpp
  comm/ranks_test.cpp
  harness/planted_errors_test.cpp
  kernels/reduction_test.cpp
  workloads/scf_test.cpp
  harness/verification_test.cpp)
target_link_libraries(miniapp_tests PRIVATE miniapp_host_tests GTest::gtest HDF5::HDF5 ${CMAKE_DL_LIBS})
target_include_directories(miniapp_tests PRIVATE .)

# CONTRIBUTING.md's example is one folder and this one line. tests/python/test_new_kind.py runs the result.
miniapp_kind(${PROJECT_SOURCE_DIR}/examples/stream_triad)
miniapp_executable(miniapp_with_triad ${PROJECT_SOURCE_DIR}/src/app/main.cpp)

# The functionals' oracle. Their tests skip without it.
find_path(LIBXC_INCLUDE_DIR xc.h)
find_library(LIBXC_LIBRARY NAMES libxc.a xc)
if(LIBXC_INCLUDE_DIR AND LIBXC_LIBRARY)
  set_source_files_properties(dft/dft_test.cpp PROPERTIES COMPILE_DEFINITIONS MINIAPP_WITH_LIBXC)
  target_include_directories(miniapp_tests SYSTEM PRIVATE ${LIBXC_INCLUDE_DIR})
  target_link_libraries(miniapp_tests PRIVATE ${LIBXC_LIBRARY})
endif()

# A GPU build may be made where it cannot run, so its cases are listed at test time.
gtest_discover_tests(miniapp_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST
                     NO_PRETTY_VALUES)

add_test(NAME Evidence.BlasKeepsToOneThread
         COMMAND miniapp_tests --gtest_filter=Evidence.Blas* --kokkos-num-threads=1)

add_test(NAME Build.RefusesFastMath
         COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -ffast-math -E -o /dev/null -I${PROJECT_SOURCE_DIR}/src
                 ${PROJECT_SOURCE_DIR}/src/io/report.cpp)
set_tests_properties(Build.RefusesFastMath PROPERTIES PASS_REGULAR_EXPRESSION "error.*cannot be built with -ffast-math")

if(MINIAPP_WITH_MPI)
  set(launcher ${MPIEXEC_EXECUTABLE})
  set(environment OMP_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
                  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
endif()

# An example that is not built with the sanitizers could not link a library that is.
if(PROJECT_IS_TOP_LEVEL AND NOT MINIAPP_SANITIZE)
  add_test(NAME Package.RunsAndLinksAwayFromTheCheckout
           COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DCOMPILER=${CMAKE_CXX_COMPILER}
                   -DFLAGS=${CMAKE_CXX_FLAGS} -DCPACK=${CMAKE_CPACK_COMMAND}
                   -DMPIEXEC=${launcher} -DMPI_SUFFIX=${MPI_EXECUTABLE_SUFFIX}
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/package_test.cmake)
  set_tests_properties(Package.RunsAndLinksAwayFromTheCheckout PROPERTIES ENVIRONMENT "${environment}")
endif()

# The suites named OnRanks run again under the launcher, on however few cores there are.
if(MINIAPP_WITH_MPI)
  foreach(ranks IN ITEMS 2 3 4)
    add_test(NAME OnRanks.${ranks} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
             COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:miniapp_tests>
                     --gtest_filter=*OnRanks* --gtest_brief=1)
    set_tests_properties(OnRanks.${ranks} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300)
  endforeach()
endif()
