cmake_minimum_required(VERSION 3.22)
project(miniapp VERSION 0.1.0 LANGUAGES C CXX) # C only because FindHDF5 needs it

option(MINIAPP_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(MINIAPP_WARNINGS_AS_ERRORS "Fail on any compiler warning in miniapp's own code" OFF)
set(MINIAPP_SANITIZE "" CACHE STRING "Sanitizers for a CPU build, as in address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

if(MINIAPP_SANITIZE) # for Kokkos too
  add_compile_options(-fsanitize=${MINIAPP_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${MINIAPP_SANITIZE})
endif()

include(GNUInstallDirs)
include(cmake/arithmetic.cmake)
include(cmake/kokkos.cmake)
include(cmake/libraries.cmake)
include(src/backends/select.cmake)
include(cmake/folders.cmake)

add_subdirectory(src)
include(cmake/install.cmake)
if(MINIAPP_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
