# The program carries the input of its self-test.
set(input ${PROJECT_SOURCE_DIR}/inputs/self-test.h5)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${input})
file(READ ${input} bytes HEX)
string(REGEX REPLACE ".." "\\\\x\\0" bytes ${bytes})
configure_file(self_test_input.cpp.in self_test_input.cpp @ONLY)

# The tests link all of the program but main.
miniapp_folder(
  USES core comm backends math io platform harness
  SOURCES agreement.cpp driver.cpp jobs.cpp kept_results.cpp options.cpp outputs.cpp self_test.cpp signals.cpp
          table.cpp ${CMAKE_CURRENT_BINARY_DIR}/self_test_input.cpp
  LIBRARIES CLI11::CLI11 ${fmt_library})

miniapp_executable(miniapp_program main.cpp)
set_target_properties(miniapp_program PROPERTIES OUTPUT_NAME miniapp)
