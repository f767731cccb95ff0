# The target miniapp::fftw is FFTW in both precisions. The installed package uses this too.

find_path(FFTW_INCLUDE_DIR fftw3.h HINTS ${FFTW_ROOT} ENV FFTW_ROOT PATH_SUFFIXES include REQUIRED)
find_library(FFTW_DOUBLE_LIBRARY fftw3 HINTS ${FFTW_ROOT} ENV FFTW_ROOT PATH_SUFFIXES lib lib64 REQUIRED)
find_library(FFTW_SINGLE_LIBRARY fftw3f HINTS ${FFTW_ROOT} ENV FFTW_ROOT PATH_SUFFIXES lib lib64 REQUIRED)
add_library(miniapp::fftw INTERFACE IMPORTED)
target_include_directories(miniapp::fftw INTERFACE ${FFTW_INCLUDE_DIR})
target_link_libraries(miniapp::fftw INTERFACE ${FFTW_DOUBLE_LIBRARY} ${FFTW_SINGLE_LIBRARY})
