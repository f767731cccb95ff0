# Cray's MPICH takes a GPU's memory only in a program that has loaded its GPU transport layer.

# Sets `out` to what links the layer of this name, or to nothing where the cray-mpich module has none.
function(miniapp_find_gtl name out)
  set(${out} "" PARENT_SCOPE)
  find_library(MINIAPP_GTL_LIBRARY ${name} PATHS ENV CRAY_MPICH_ROOTDIR PATH_SUFFIXES gtl/lib NO_DEFAULT_PATH)
  if(MINIAPP_GTL_LIBRARY)
    # The program calls nothing in it, so the linker must be told to keep it.
    set(${out} -Wl,--push-state,--no-as-needed ${MINIAPP_GTL_LIBRARY} -Wl,--pop-state PARENT_SCOPE)
  endif()
endfunction()
