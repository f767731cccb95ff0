miniapp_folder(
  USES core comm math dft io harness
  SOURCES counts.cpp input.cpp memory.cpp tolerance.cpp work_limits.cpp
  KOKKOS_SOURCES periodic_fields.cpp)
