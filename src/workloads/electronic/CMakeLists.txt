miniapp_folder(
  USES core math dft io harness
  SOURCES input.cpp memory.cpp)
