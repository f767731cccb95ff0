# Every library but Kokkos, from the site or the system.

find_package(HDF5 REQUIRED COMPONENTS C)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

find_path(FFTW_INCLUDE_DIR fftw3.h HINTS ${FFTW_ROOT} ENV FFTW_ROOT PATH_SUFFIXES include REQUIRED)
find_library(FFTW_DOUBLE_LIBRARY fftw3 HINTS ${FFTW_ROOT} ENV FFTW_ROOT PATH_SUFFIXES lib lib64 REQUIRED)
find_library(FFTW_SINGLE_LIBRARY fftw3f HINTS ${FFTW_ROOT} ENV FFTW_ROOT PATH_SUFFIXES lib lib64 REQUIRED)
add_library(miniapp::fftw INTERFACE IMPORTED)
target_include_directories(miniapp::fftw INTERFACE ${FFTW_INCLUDE_DIR})
target_link_libraries(miniapp::fftw INTERFACE ${FFTW_DOUBLE_LIBRARY} ${FFTW_SINGLE_LIBRARY})

set(MINIAPP_WITH_CUDA OFF)
if(Kokkos_ENABLE_CUDA)
  find_package(CUDAToolkit REQUIRED)
  if(NOT MINIAPP_FORCE_FALLBACK)
    set(MINIAPP_WITH_CUDA ON)
  endif()
endif()

set(MINIAPP_ON_DEVICE OFF)
if(Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP OR Kokkos_ENABLE_SYCL)
  set(MINIAPP_ON_DEVICE ON)
endif()
