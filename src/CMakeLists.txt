# Code that needs no Kokkos is kept in targets of its own, which compile fast and never meet nvcc.

# The library: the kernel families and what they stand on.
add_library(miniapp_host_loops STATIC core/host_loops.cpp)
target_link_libraries(miniapp_host_loops PRIVATE Kokkos::kokkos)
miniapp_compile_options(miniapp_host_loops KOKKOS)

add_library(miniapp_setup STATIC
  core/launch_parameters.cpp
  harness/tuner.cpp
  comm/phase.cpp
  comm/transport.cpp
  math/box.cpp
  math/neighbours.cpp
  math/spline.cpp
  math/structure.cpp
  math/constraint_graph.cpp
  kernels/constraints/detail/slots.cpp
  kernels/covariant_derivative/detail/rank_grid.cpp
  math/pair_layout.cpp
  kernels/grid_integration/detail/tiling.cpp
  math/plane_waves.cpp
  kernels/local_hamiltonian/portable/stick_map.cpp)
target_link_libraries(miniapp_setup PRIVATE miniapp_host_loops)
miniapp_compile_options(miniapp_setup)

add_library(miniapp_kernels STATIC
  backends/host/dense.cpp
  kernels/reduction/plan.cpp
  kernels/constraints/detail/coupled.cpp
  kernels/constraints/plan.cpp
  kernels/constraints/portable/small_groups.cpp
  kernels/covariant_derivative/plan.cpp
  kernels/covariant_derivative/fields.cpp
  kernels/grid_integration/plan.cpp
  kernels/grid_integration/parent/pair_products.cpp
  kernels/grid_integration/detail/tiles.cpp
  kernels/local_hamiltonian/portable/batched.cpp
  kernels/local_hamiltonian/portable/library_planes.cpp
  kernels/local_hamiltonian/plan.cpp
  kernels/local_hamiltonian/parent/band_by_band.cpp
  kernels/local_hamiltonian/detail/subspace.cpp)
if(MINIAPP_ON_DEVICE)
  target_sources(miniapp_kernels PRIVATE
    kernels/grid_integration/portable/device_steps.cpp kernels/grid_integration/portable/device_products.cpp kernels/local_hamiltonian/portable/fused.cpp)
else()
  target_sources(miniapp_kernels PRIVATE kernels/grid_integration/portable/host_steps.cpp kernels/local_hamiltonian/portable/lanes.cpp)
endif()
if(MINIAPP_WITH_CUDA)
  target_sources(miniapp_kernels PRIVATE
    backends/cuda/fft.cpp kernels/grid_integration/cuda/products.cpp kernels/local_hamiltonian/cuda/shared_planes.cpp)
  target_link_libraries(miniapp_kernels PRIVATE CUDA::cufft)
else()
  target_sources(miniapp_kernels PRIVATE backends/host/fft.cpp)
  target_link_libraries(miniapp_kernels PRIVATE miniapp::fftw)
endif()
target_include_directories(miniapp_kernels PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(miniapp_kernels PUBLIC miniapp_setup Kokkos::kokkos PRIVATE Kokkos::kokkoskernels)
miniapp_compile_options(miniapp_kernels KOKKOS)
add_library(miniapp::miniapp ALIAS miniapp_kernels)

add_subdirectory(dft)

# MPI is known to this one file, and only the program and its tests link it.
add_library(miniapp_transport STATIC comm/transport_$<IF:$<BOOL:${MINIAPP_WITH_MPI}>,mpi,none>.cpp)
miniapp_compile_options(miniapp_transport)
if(MINIAPP_WITH_MPI)
  target_compile_definitions(miniapp_transport PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(miniapp_transport PRIVATE MPI::MPI_C)
endif()

# Files, and the host's side of the workloads: reading them and checking them.
set(build_info ${CMAKE_CURRENT_BINARY_DIR}/build_info.cpp)
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
file(GENERATE OUTPUT flags_$<COMPILE_LANGUAGE>.txt
     CONTENT "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}} $<JOIN:$<TARGET_PROPERTY:miniapp_kernels,COMPILE_OPTIONS>, >")
add_custom_target(miniapp_build_info
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${build_info} -DVERSION=${PROJECT_VERSION}
          "-DCOMPILER=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" -DBUILD_TYPE=${CMAKE_BUILD_TYPE}
          -DFLAGS_FILE=${CMAKE_CURRENT_BINARY_DIR}/flags_CXX.txt -DCUDA_VERSION=${CUDAToolkit_VERSION}
          -P ${PROJECT_SOURCE_DIR}/cmake/build_info.cmake
  BYPRODUCTS ${build_info} VERBATIM)
add_library(miniapp_problems STATIC
  ${build_info}
  io/input.cpp
  io/json_report.cpp
  io/problem_hash.cpp
  io/replace_file.cpp
  io/report.cpp
  io/results.cpp
  io/run_report.cpp
  io/trajectory.cpp
  io/tuning_cache.cpp
  workloads/local_hamiltonian/band_checks.cpp
  workloads/constraints/bonded_system.cpp
  workloads/local_hamiltonian/direct.cpp
  workloads/constraints/direct.cpp
  workloads/grid_integration/direct.cpp
  workloads/electronic/input.cpp
  workloads/grid_integration/problem.cpp
  platform/process.cpp
  workloads/scf/input.cpp
  harness/memory.cpp
  workloads/constraints/memory.cpp
  workloads/electronic/memory.cpp
  backends/host/linux.cpp
  backends/host/rapl.cpp
  platform/ranks.cpp
  harness/verify.cpp)
add_dependencies(miniapp_problems miniapp_build_info)
target_link_libraries(miniapp_problems PUBLIC miniapp_models PRIVATE HDF5::HDF5 ZLIB::ZLIB fmt::fmt nlohmann_json::nlohmann_json
                      ${CMAKE_DL_LIBS})
miniapp_compile_options(miniapp_problems)

add_library(miniapp_workloads STATIC
  workloads/constraints/workload.cpp
  workloads/covariant_derivative/workload.cpp
  workloads/covariant_derivative/problem.cpp
  workloads/grid_integration/workload.cpp
  workloads/local_hamiltonian/workload.cpp
  platform/machine.cpp
  backends/$<IF:$<BOOL:${Kokkos_ENABLE_CUDA}>,cuda,host>/device.cpp
  backends/$<IF:$<BOOL:${Kokkos_ENABLE_CUDA}>,cuda,host>/power.cpp
  platform/peak_memory.cpp
  platform/runtime.cpp
  workloads/md/workload.cpp
  workloads/reduction/workload.cpp
  harness/run.cpp
  workloads/scf/workload.cpp
  workloads/scf/scf_run.cpp
  harness/workload.cpp
  workloads/kinds.cpp)
target_link_libraries(miniapp_workloads PUBLIC miniapp_problems PRIVATE miniapp_dft Kokkos::kokkoskernels)
miniapp_compile_options(miniapp_workloads KOKKOS)

# The program. Its tests link all of it but main.
add_library(miniapp_app STATIC app/driver.cpp app/jobs.cpp app/options.cpp app/outputs.cpp app/signals.cpp app/table.cpp)
target_link_libraries(miniapp_app PUBLIC miniapp_workloads miniapp_transport PRIVATE CLI11::CLI11 fmt::fmt)
miniapp_compile_options(miniapp_app)

add_executable(miniapp_program app/main.cpp)
set_target_properties(miniapp_program PROPERTIES OUTPUT_NAME miniapp RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(miniapp_program PRIVATE miniapp_app)
miniapp_compile_options(miniapp_program)
if(Kokkos_ENABLE_CUDA)
  target_sources(miniapp_program PRIVATE backends/cuda/driver.cpp)
  target_link_libraries(miniapp_program PRIVATE CUDA::cudart)
  target_link_options(miniapp_program PRIVATE LINKER:--as-needed)
endif()
