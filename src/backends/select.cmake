# Chooses the back end's folder, and for each part of the interface the file that implements it.
#
# A GPU's folder is named as Kokkos names the device, in lower case. Its backend.cmake overrides the settings
# below, and whichever parts it lacks come from host/. docs/porting.md describes both.

option(MINIAPP_FORCE_FALLBACK "On a GPU, do without the back end's FFT, eigensolver and native variants" OFF)

set(MINIAPP_BACKEND host)
set(MINIAPP_ON_DEVICE OFF)
foreach(device IN LISTS kokkos_gpu_devices)
  string(TOLOWER ${device} folder)
  if(Kokkos_ENABLE_${device})
    set(MINIAPP_ON_DEVICE ON)
    if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/${folder}/backend.cmake)
      set(MINIAPP_BACKEND ${folder})
    endif()
  endif()
endforeach()

set(backend_parts fft dense eigensolver device power)
foreach(part IN LISTS backend_parts)
  set(backend_${part}_libraries "") # what the back end's own PART.cpp links
endforeach()
set(backend_packages "")            # what an installed library must find again for its fft.cpp and dense.cpp
set(backend_toolkit "")             # the vendor's toolkit and its version, for reports
set(backend_native_families "")     # the families that have a folder kernels/FAMILY/<back end>/
set(backend_native_name native)     # what reports call that variant
set(backend_mpi_device_query "")    # Open MPI's function that says whether it takes this device's memory
set(backend_compile_options "")     # for sources that include Kokkos
set(backend_warnings_as_errors -Werror)
set(backend_program_sources "")     # what every executable needs
set(backend_program_libraries "")
set(backend_program_link_options "")
if(NOT MINIAPP_BACKEND STREQUAL "host")
  include(${CMAKE_CURRENT_LIST_DIR}/${MINIAPP_BACKEND}/backend.cmake)
endif()

set(parts_from_host "")
if(MINIAPP_FORCE_FALLBACK)
  set(parts_from_host fft eigensolver)
  set(backend_native_families "")
  set(backend_native_name native)
  set(backend_mpi_device_query "")
endif()
foreach(part IN LISTS backend_parts)
  set(backend_${part}_folder ${MINIAPP_BACKEND})
  if(part IN_LIST parts_from_host OR NOT EXISTS ${CMAKE_CURRENT_LIST_DIR}/${MINIAPP_BACKEND}/${part}.cpp)
    set(backend_${part}_folder host)
    set(backend_${part}_libraries "")
  endif()
endforeach()
# A part that is added to the folder is found at the next build.
file(GLOB backend_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*/*.cpp)

if(backend_fft_folder STREQUAL "host")
  include(${CMAKE_CURRENT_LIST_DIR}/host/fftw.cmake)
  set(backend_fft_libraries miniapp::fftw)
endif()
if(backend_dense_folder STREQUAL "host")
  set(backend_dense_libraries Kokkos::kokkoskernels)
endif()
