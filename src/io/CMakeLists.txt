# Every report names the commit, the compiler and the flags that the kernels were compiled with.
set(build_info ${CMAKE_CURRENT_BINARY_DIR}/build_info.cpp)
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
get_property(options GLOBAL PROPERTY miniapp_families)
list(TRANSFORM options REPLACE ".+" "$<TARGET_PROPERTY:\\0,COMPILE_OPTIONS>")
file(GENERATE OUTPUT flags_$<COMPILE_LANGUAGE>.txt
     CONTENT "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}} $<JOIN:$<REMOVE_DUPLICATES:${options}>, >")
add_custom_target(miniapp_build_info
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${build_info} -DVERSION=${PROJECT_VERSION}
          "-DCOMPILER=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" -DBUILD_TYPE=${CMAKE_BUILD_TYPE}
          -DFLAGS_FILE=${CMAKE_CURRENT_BINARY_DIR}/flags_CXX.txt "-DTOOLKIT=${backend_toolkit}"
          -P ${PROJECT_SOURCE_DIR}/cmake/build_info.cmake
  BYPRODUCTS ${build_info} VERBATIM)

miniapp_folder(
  USES core comm backends
  SOURCES ${build_info} file_kind.cpp input.cpp json_report.cpp problem_hash.cpp replace_file.cpp report.cpp
          results.cpp run_report.cpp trajectory.cpp tuning_cache.cpp
  LIBRARIES HDF5::HDF5 ZLIB::ZLIB ${fmt_library} nlohmann_json::nlohmann_json)
add_dependencies(${folder_target}_plain miniapp_build_info)
