# What `cmake --install` and CPack deliver. A Kokkos that was built here installs itself beside it.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/miniapp)

set_target_properties(miniapp_program PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS miniapp_program)
install(DIRECTORY inputs DESTINATION ${CMAKE_INSTALL_DATADIR}/miniapp)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md CONTRIBUTING.md CITATION.cff LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

set_target_properties(miniapp_kernels PROPERTIES EXPORT_NAME miniapp)
get_property(families GLOBAL PROPERTY miniapp_families)
install(TARGETS miniapp_kernels ${families} miniapp_math miniapp_backends miniapp_comm miniapp_core EXPORT miniapp-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/miniapp TYPE INCLUDE)
install(EXPORT miniapp-targets NAMESPACE miniapp:: DESTINATION ${package_folder})

foreach(package IN ITEMS Kokkos KokkosKernels)
  if(${package}_FOUND)
    set(${package}_hint "\"${${package}_DIR}\"")
  endif()
endforeach()
configure_file(cmake/miniapp-config.cmake.in package/miniapp-config.cmake @ONLY)
write_basic_package_version_file(package/miniapp-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/miniapp-config.cmake ${PROJECT_BINARY_DIR}/package/miniapp-config-version.cmake
              src/backends/host/fftw.cmake
        DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME miniapp-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/\\.git(/|$)" "^${PROJECT_SOURCE_DIR}/(build/|miniapp$)" "/__pycache__/" "_cache/" "\\.egg-info/")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
