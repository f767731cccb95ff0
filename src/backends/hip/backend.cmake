# This back end is for AMD's GPUs.

set(rocm_hints HINTS ${ROCM_PATH} ENV ROCM_PATH PATHS /opt/rocm)
foreach(name IN ITEMS rocfft rocblas rocsolver rocm_smi64)
  find_library(ROCM_${name} ${name} ${rocm_hints} PATH_SUFFIXES lib lib64 REQUIRED)
endforeach()
set(backend_toolkit "HIP ${hip_VERSION}")

set(backend_fft_libraries ${ROCM_rocfft})
set(backend_dense_libraries ${ROCM_rocblas})
set(backend_eigensolver_libraries ${ROCM_rocsolver} ${ROCM_rocblas})
set(backend_power_libraries ${ROCM_rocm_smi64})
set(backend_mpi_device_query MPIX_Query_rocm_support)
set(backend_mpi_transport_layer mpi_gtl_hsa)
