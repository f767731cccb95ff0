find_package(LAPACK REQUIRED)
find_package(Threads REQUIRED)

set(sources "")
foreach(part IN LISTS backend_parts)
  list(APPEND sources ${backend_${part}_folder}/${part}.cpp)
endforeach()
# The installed library calls only the transforms and the products, so its users need not find the rest.
set(for_the_program LAPACK::LAPACK ${backend_eigensolver_libraries} ${backend_device_libraries} ${backend_power_libraries})
list(APPEND for_the_program Threads::Threads)
include(host/scalapack.cmake)
set(process_grid host/process_grid_none.cpp)
if(MINIAPP_WITH_SCALAPACK)
  set(process_grid host/process_grid.cpp)
  list(PREPEND for_the_program ${MINIAPP_SCALAPACK_LIBRARIES})
endif()
if(MINIAPP_WITH_ELPA)
  list(APPEND for_the_program ${ELPA_LINK_LIBRARIES})
  list(TRANSFORM ELPA_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE elpa_headers)
  set_source_files_properties(${process_grid} PROPERTIES COMPILE_DEFINITIONS MINIAPP_WITH_ELPA COMPILE_OPTIONS "${elpa_headers}")
endif()
list(TRANSFORM for_the_program REPLACE ".+" "$<BUILD_INTERFACE:\\0>")
if(NOT MINIAPP_ON_DEVICE)
  set(small_product host/small_product.cpp)
  list(APPEND backend_dense_libraries BLAS::BLAS)
endif()

miniapp_folder(
  USES core
  SOURCES variants.cpp host/blas_library.cpp host/linux.cpp host/processor.cpp host/rapl.cpp ${process_grid} ${small_product}
  KOKKOS_SOURCES triangle.cpp ${sources})
target_link_libraries(${folder_target} PRIVATE ${backend_fft_libraries} ${backend_dense_libraries} ${for_the_program})
list(LENGTH backend_native_families native_families)
set_property(SOURCE variants.cpp PROPERTY COMPILE_DEFINITIONS
             MINIAPP_NATIVE_NAME="${backend_native_name}" MINIAPP_NATIVE_FAMILIES=${native_families})
