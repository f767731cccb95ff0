# This script chooses the back end's folder, and for each part of the interface the file that implements it.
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
  set(backend_${part}_libraries "") # The back end's own PART.cpp links these.
endforeach()
set(backend_packages "")            # An installed library must find these again for fft.cpp and dense.cpp.
set(backend_toolkit "")             # Reports give this as the vendor's toolkit and its version.
set(backend_native_families "")     # These families have a folder kernels/FAMILY/<back end>/.
set(backend_native_name native)     # Reports call the native variant by this name.
set(backend_mpi_device_query "")    # This function of Open MPI says whether it takes the device's memory.
set(backend_mpi_transport_layer "") # Cray's MPICH needs this library for the device's memory.
set(backend_compile_options "")     # These apply to sources that include Kokkos.
set(backend_warnings_as_errors -Werror)
set(backend_program_sources "")     # Every executable needs these.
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
if(NOT MINIAPP_ON_DEVICE)
  list(APPEND backend_packages BLAS)
endif()
