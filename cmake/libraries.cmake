# Every library but Kokkos and the back end's, from the site or the system.

find_package(HDF5 REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# A system's compiled fmt is for libstdc++.
set(fmt_library fmt::fmt)
if(CMAKE_CXX_FLAGS MATCHES "-stdlib=libc\\+\\+")
  set(fmt_library fmt::fmt-header-only)
endif()

if(NOT DEFINED MINIAPP_WITH_MPI)
  find_package(MPI QUIET COMPONENTS C)
endif()
option(MINIAPP_WITH_MPI "Run on several ranks (default: if MPI is found)" ${MPI_FOUND})
if(MINIAPP_WITH_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
endif()
