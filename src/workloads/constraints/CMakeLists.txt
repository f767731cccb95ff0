miniapp_folder(
  USES core comm math kernels/constraints io harness
  SOURCES bonded_system.cpp direct.cpp images.cpp memory.cpp own_atoms.cpp tolerances.cpp
  KOKKOS_SOURCES workload.cpp)
