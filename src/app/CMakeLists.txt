# The tests link all of the program but main.
miniapp_folder(
  USES core comm backends math io platform harness
  SOURCES agreement.cpp driver.cpp jobs.cpp kept_results.cpp options.cpp outputs.cpp signals.cpp table.cpp
  LIBRARIES CLI11::CLI11 ${fmt_library})

miniapp_executable(miniapp_program main.cpp)
set_target_properties(miniapp_program PROPERTIES OUTPUT_NAME miniapp)
