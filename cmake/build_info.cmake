# Run at every build, with the variables that src/io/CMakeLists.txt gives. Rewrites OUTPUT only if it would change.

set(commit unknown)
set(modified false)
find_package(Git QUIET)
if(GIT_FOUND AND EXISTS ${SOURCE}/.git)
  execute_process(COMMAND ${GIT_EXECUTABLE} -C ${SOURCE} rev-parse --verify --quiet HEAD
                  OUTPUT_VARIABLE head OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  execute_process(COMMAND ${GIT_EXECUTABLE} --no-optional-locks -C ${SOURCE} status --porcelain --untracked-files=no
                  OUTPUT_VARIABLE changes ERROR_QUIET)
  if(head)
    set(commit ${head})
  endif()
  if(changes)
    set(modified true)
  endif()
endif()

if(TOOLKIT)
  string(APPEND COMPILER ", ${TOOLKIT}")
endif()
file(READ ${FLAGS_FILE} flags)
string(REPLACE "SHELL:" "" flags "${flags}")
string(STRIP "${flags}" flags)

file(CONFIGURE OUTPUT ${OUTPUT} CONTENT [[
#include "io/build_info.hpp"
miniapp::io::BuildInfo miniapp::io::build_info() {
  return {"@VERSION@", "@commit@", @modified@, "@COMPILER@", "@BUILD_TYPE@", R"flags(@flags@)flags"};
}
]] @ONLY)
