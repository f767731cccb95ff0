# Models of electronic structure, and their tables.
add_library(miniapp_models STATIC
  ../math/bessel.cpp
  model.cpp
  system.cpp
  two_centre_terms.cpp)
target_link_libraries(miniapp_models PUBLIC miniapp_setup)
miniapp_compile_options(miniapp_models)

# Their solvers. Kokkos's headers are most of their compile time, so a GPU build takes them in two batches.
add_library(miniapp_dft STATIC
  ../math/dense.cpp
  ../backends/$<IF:$<BOOL:${MINIAPP_WITH_CUDA}>,cuda,host>/eigensolver.cpp
  atomic_bands.cpp
  block_eigensolver.cpp
  dynamics.cpp
  ions.cpp
  mixer.cpp
  orbital_basis.cpp
  plane_wave_basis.cpp
  potential.cpp
  projectors.cpp
  scf.cpp
  two_centre.cpp)
set_source_files_properties(dynamics.cpp ions.cpp mixer.cpp potential.cpp scf.cpp PROPERTIES UNITY_GROUP fields)
set_source_files_properties(block_eigensolver.cpp orbital_basis.cpp plane_wave_basis.cpp projectors.cpp
                            two_centre.cpp PROPERTIES UNITY_GROUP bands)
set_target_properties(miniapp_dft PROPERTIES UNITY_BUILD ${MINIAPP_ON_DEVICE} UNITY_BUILD_MODE GROUP)
find_package(LAPACK REQUIRED)
target_link_libraries(miniapp_dft PUBLIC miniapp_kernels miniapp_models PRIVATE Kokkos::kokkoskernels LAPACK::LAPACK)
if(MINIAPP_WITH_CUDA)
  target_link_libraries(miniapp_dft PRIVATE CUDA::cusolver)
endif()
miniapp_compile_options(miniapp_dft KOKKOS)
