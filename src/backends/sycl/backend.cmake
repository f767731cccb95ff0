# This back end is for Intel's GPUs, and for any other SYCL device that oneMKL serves.

set(backend_toolkit "oneAPI ${CMAKE_CXX_COMPILER_VERSION}")

# Intel's Python packages have the libraries under their versioned names alone.
set(onemkl_hints HINTS ${MKL_ROOT} ENV MKLROOT)
find_path(ONEMKL_INCLUDE_DIR oneapi/mkl/dft.hpp ${onemkl_hints} PATH_SUFFIXES include REQUIRED)
add_library(miniapp::onemkl_headers INTERFACE IMPORTED)
target_include_directories(miniapp::onemkl_headers INTERFACE ${ONEMKL_INCLUDE_DIR})
foreach(name IN ITEMS sycl_dft sycl_blas sycl_lapack intel_lp64 sequential core)
  find_library(ONEMKL_${name} NAMES mkl_${name} libmkl_${name}.so.5 libmkl_${name}.so.2 ${onemkl_hints}
               PATH_SUFFIXES lib lib/intel64 REQUIRED)
endforeach()

# The host's LAPACK has 32-bit integers, and oneMKL exports the same names, so its interface must have them too.
set(onemkl $<BUILD_INTERFACE:miniapp::onemkl_headers> ${ONEMKL_intel_lp64} ${ONEMKL_sequential} ${ONEMKL_core})
set(backend_fft_libraries ${ONEMKL_sycl_dft} ${onemkl})
set(backend_dense_libraries ${ONEMKL_sycl_blas} ${onemkl})
set(backend_eigensolver_libraries ${ONEMKL_sycl_lapack})
set(backend_mpi_transport_layer mpi_gtl_ze)
