miniapp_folder(
  USES core comm backends
  SOURCES bessel.cpp box.cpp constraint_graph.cpp dense_grid.cpp grid_division.cpp neighbours.cpp pair_layout.cpp plane_waves.cpp
          spline.cpp structure.cpp wave_shares.cpp
  KOKKOS_SOURCES band_groups.cpp cyclic_algebra.cpp dense.cpp grid_part.cpp)
