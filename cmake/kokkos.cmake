# Kokkos and Kokkos Kernels: the site's installed copies if there are any, else the makers' releases.

include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

set(MINIAPP_KOKKOS_URL "https://github.com/kokkos/kokkos/releases/download/5.0.2/kokkos-5.0.2.tar.gz"
    CACHE STRING "Where the Kokkos archive is")
set(MINIAPP_KOKKOS_SHA256 188817bb452ca805ee8701f1c5adbbb4fb83dc8d1c50624566a18a719ba0fa5e
    CACHE STRING "Hash of the Kokkos archive")
set(MINIAPP_KOKKOS_KERNELS_URL
    "https://github.com/kokkos/kokkos-kernels/releases/download/5.0.2/kokkos-kernels-5.0.2.tar.gz"
    CACHE STRING "Where the Kokkos Kernels archive is")
set(MINIAPP_KOKKOS_KERNELS_SHA256 7c7af2c3659ecc620cc7b7016876330d9f288e8c6fd7b70b70907687df823b43
    CACHE STRING "Hash of the Kokkos Kernels archive")

include(${PROJECT_SOURCE_DIR}/src/backends/kokkos_devices.cmake)
foreach(back_end IN LISTS kokkos_host_devices kokkos_gpu_devices)
  if(Kokkos_ENABLE_${back_end})
    list(APPEND wanted_back_ends ${back_end})
  endif()
endforeach()

if(NOT FETCHCONTENT_SOURCE_DIR_KOKKOS)
  find_package(Kokkos 5.0 CONFIG QUIET)
endif()
if(Kokkos_FOUND)
  message(STATUS "Using the Kokkos ${Kokkos_VERSION} in ${Kokkos_DIR}")
  foreach(back_end IN LISTS wanted_back_ends)
    if(NOT back_end IN_LIST Kokkos_DEVICES)
      message(FATAL_ERROR "The Kokkos in ${Kokkos_DIR} has no ${back_end} back end. Name another with "
                          "-DKokkos_ROOT, or build one with -DCMAKE_DISABLE_FIND_PACKAGE_Kokkos=ON.")
    endif()
  endforeach()
  find_package(KokkosKernels 5.0 CONFIG QUIET)
else()
  FetchContent_Declare(Kokkos URL ${MINIAPP_KOKKOS_URL} URL_HASH SHA256=${MINIAPP_KOKKOS_SHA256})
  FetchContent_MakeAvailable(Kokkos)
endif()

if(NOT KokkosKernels_FOUND)
  # Only dense BLAS, and no pre-built instantiations: this builds in seconds.
  set(KokkosKernels_ADD_DEFAULT_ETI OFF CACHE BOOL "")
  set(KokkosKernels_ENABLE_ALL_COMPONENTS OFF CACHE BOOL "")
  set(KokkosKernels_ENABLE_COMPONENT_BLAS ON CACHE BOOL "")
  set(KokkosKernels_ENABLE_COMPONENT_BATCHED ON CACHE BOOL "")
  set(KokkosKernels_ENABLE_TPL_BLAS ON CACHE BOOL "")
  set(F77_BLAS_MANGLE "(name,NAME) name ## _" CACHE STRING "Saves looking for a Fortran compiler")
  FetchContent_Declare(KokkosKernels URL ${MINIAPP_KOKKOS_KERNELS_URL}
                       URL_HASH SHA256=${MINIAPP_KOKKOS_KERNELS_SHA256})
  FetchContent_MakeAvailable(KokkosKernels)
  # As for an installed copy, warnings in these headers are not ours.
  foreach(target IN ITEMS kokkoskernels kokkoscore kokkoscontainers kokkosalgorithms kokkossimd)
    if(TARGET ${target})
      set_property(TARGET ${target} APPEND PROPERTY INTERFACE_SYSTEM_INCLUDE_DIRECTORIES
                   $<TARGET_PROPERTY:${target},INTERFACE_INCLUDE_DIRECTORIES>)
    endif()
  endforeach()
endif()
