# Code that needs no Kokkos is kept in targets of its own, which compile fast and never meet nvcc.

# The library: the kernel families and what they stand on.
add_library(miniapp_setup STATIC
  core/launch_parameters.cpp
  math/spline.cpp
  math/structure.cpp
  constraints/graph.cpp
  constraints/slots.cpp
  grid_integration/pair_layout.cpp
  grid_integration/tiling.cpp
  local_hamiltonian/plane_waves.cpp
  local_hamiltonian/stick_map.cpp)
miniapp_compile_options(miniapp_setup)

add_library(miniapp_kernels STATIC
  reduction/reduction.cpp
  constraints/coupled.cpp
  constraints/lincs.cpp
  constraints/small_groups.cpp
  grid_integration/grid_integration.cpp
  grid_integration/parent.cpp
  grid_integration/tiles.cpp
  local_hamiltonian/batched.cpp
  local_hamiltonian/library_planes.cpp
  local_hamiltonian/local_hamiltonian.cpp
  local_hamiltonian/parent.cpp
  local_hamiltonian/subspace.cpp)
if(MINIAPP_ON_DEVICE)
  target_sources(miniapp_kernels PRIVATE
    grid_integration/device_steps.cpp grid_integration/portable_device.cpp local_hamiltonian/fused.cpp)
else()
  target_sources(miniapp_kernels PRIVATE grid_integration/portable_host.cpp local_hamiltonian/lanes.cpp)
endif()
if(MINIAPP_WITH_CUDA)
  target_sources(miniapp_kernels PRIVATE
    math/fft_cuda.cpp grid_integration/cuda.cpp local_hamiltonian/shared_planes_cuda.cpp)
  target_link_libraries(miniapp_kernels PRIVATE CUDA::cufft)
else()
  target_sources(miniapp_kernels PRIVATE math/fft_fftw.cpp)
  target_link_libraries(miniapp_kernels PRIVATE miniapp::fftw)
endif()
target_include_directories(miniapp_kernels PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(miniapp_kernels PUBLIC miniapp_setup Kokkos::kokkos PRIVATE Kokkos::kokkoskernels)
miniapp_compile_options(miniapp_kernels KOKKOS)
add_library(miniapp::miniapp ALIAS miniapp_kernels)

# Files, and the host's side of the workloads: reading them and checking them.
set(build_info ${CMAKE_CURRENT_BINARY_DIR}/build_info.cpp)
add_custom_target(miniapp_build_info
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${build_info} -DVERSION=${PROJECT_VERSION}
          "-DCOMPILER=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
          -P ${PROJECT_SOURCE_DIR}/cmake/build_info.cmake
  BYPRODUCTS ${build_info} VERBATIM)
add_library(miniapp_problems STATIC
  ${build_info}
  dft/system.cpp
  io/input.cpp
  io/json_report.cpp
  io/replace_file.cpp
  io/report.cpp
  io/results.cpp
  workloads/band_checks.cpp
  workloads/bonded_system.cpp
  workloads/direct/fourier.cpp
  workloads/direct/lincs.cpp
  workloads/direct/orbitals.cpp
  workloads/electronic.cpp
  workloads/grid_problem.cpp
  workloads/verify.cpp)
add_dependencies(miniapp_problems miniapp_build_info)
target_link_libraries(miniapp_problems PUBLIC miniapp_setup PRIVATE HDF5::HDF5 fmt::fmt nlohmann_json::nlohmann_json)
miniapp_compile_options(miniapp_problems)

add_library(miniapp_workloads STATIC
  dft/atomic_bands.cpp
  workloads/constraints.cpp
  workloads/grid_integration.cpp
  workloads/local_hamiltonian.cpp
  workloads/machine.cpp
  workloads/machine_$<IF:$<BOOL:${Kokkos_ENABLE_CUDA}>,cuda,host>.cpp
  workloads/reduction.cpp
  workloads/run.cpp
  workloads/workload.cpp)
target_link_libraries(miniapp_workloads PUBLIC miniapp_problems PRIVATE miniapp_kernels)
miniapp_compile_options(miniapp_workloads KOKKOS)

# The program. Its tests link all of it but main.
add_library(miniapp_app STATIC app/driver.cpp app/options.cpp app/table.cpp)
target_link_libraries(miniapp_app PUBLIC miniapp_workloads PRIVATE CLI11::CLI11 fmt::fmt)
miniapp_compile_options(miniapp_app)

add_executable(miniapp_program app/main.cpp)
set_target_properties(miniapp_program PROPERTIES OUTPUT_NAME miniapp RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(miniapp_program PRIVATE miniapp_app)
miniapp_compile_options(miniapp_program)
if(Kokkos_ENABLE_CUDA)
  target_sources(miniapp_program PRIVATE app/driver_cuda.cpp)
  target_link_libraries(miniapp_program PRIVATE CUDA::cudart)
  target_link_options(miniapp_program PRIVATE LINKER:--as-needed)
endif()
