set(sources launcher.cpp phase.cpp transport.cpp)
set(kokkos_sources redistribution.cpp transpose.cpp)
if(NOT MINIAPP_WITH_MPI)
  miniapp_folder(USES core SOURCES ${sources} transport_none.cpp KOKKOS_SOURCES ${kokkos_sources})
  return()
endif()

set(definitions OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
if(backend_mpi_device_query)
  include(CheckSymbolExists)
  set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
  check_symbol_exists(${backend_mpi_device_query} "mpi.h;mpi-ext.h" MINIAPP_MPI_HAS_DEVICE_QUERY)
  if(MINIAPP_MPI_HAS_DEVICE_QUERY)
    list(APPEND definitions MINIAPP_MPI_DEVICE_QUERY=${backend_mpi_device_query})
  endif()
endif()

set(gtl "")
if(backend_mpi_transport_layer)
  include(cray_gtl.cmake)
  miniapp_find_gtl(${backend_mpi_transport_layer} gtl)
  list(TRANSFORM gtl REPLACE ".+" "$<BUILD_INTERFACE:\\0>")
endif()

# Users of the installed library need MPI only if they give it a communicator.
miniapp_folder(
  USES core
  SOURCES ${sources} transport_mpi.cpp
  KOKKOS_SOURCES ${kokkos_sources}
  LIBRARIES $<BUILD_INTERFACE:MPI::MPI_C> ${gtl}
  DEFINITIONS ${definitions})
