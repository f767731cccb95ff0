set(fields dynamics.cpp ions.cpp mixer.cpp potential.cpp scf.cpp slab.cpp)
set(bands block_eigensolver.cpp orbital_basis.cpp plane_wave_basis.cpp projectors.cpp two_centre.cpp)

miniapp_folder(
  USES core comm backends math kernels/constraints kernels/grid_integration kernels/local_hamiltonian
  SOURCES model.cpp occupations.cpp system.cpp two_centre_terms.cpp
  KOKKOS_SOURCES atomic_bands.cpp ${fields} ${bands})

# Kokkos's headers are most of the compile time, so a GPU build takes those two lists as one file each.
set_source_files_properties(${fields} PROPERTIES UNITY_GROUP fields)
set_source_files_properties(${bands} PROPERTIES UNITY_GROUP bands)
set_target_properties(${folder_target} PROPERTIES UNITY_BUILD ${MINIAPP_ON_DEVICE} UNITY_BUILD_MODE GROUP)
