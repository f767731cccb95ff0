miniapp_folder(
  USES core math dft io harness
  SOURCES counts.cpp input.cpp memory.cpp tolerance.cpp work_limits.cpp)
