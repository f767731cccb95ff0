# This back end is for NVIDIA's GPUs. There is no dense.cpp, since Kokkos Kernels calls cuBLAS.

find_package(CUDAToolkit REQUIRED)
set(backend_packages CUDAToolkit)
set(backend_toolkit "CUDA ${CUDAToolkit_VERSION}")

set(backend_fft_libraries CUDA::cufft)
set(backend_eigensolver_libraries CUDA::cusolver CUDA::cublas)
set(backend_device_libraries ${CMAKE_DL_LIBS})
set(backend_power_libraries ${CMAKE_DL_LIBS})

set(backend_native_families grid_integration local_hamiltonian reduction)
set(backend_native_name cuda)
set(backend_mpi_device_query MPIX_Query_cuda_support)
set(backend_mpi_transport_layer mpi_gtl_cuda)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU") # Kokkos then sends its dependents through nvcc.
  set(backend_compile_options --expt-relaxed-constexpr)
  set(backend_warnings_as_errors "SHELL:-Werror all-warnings")
endif()

# With driver.cpp in its place, a program does not depend on the driver's library.
set(backend_program_sources ${CMAKE_CURRENT_LIST_DIR}/driver.cpp)
set(backend_program_libraries CUDA::cudart)
set(backend_program_link_options LINKER:--as-needed)
