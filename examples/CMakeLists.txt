# The examples are a project of their own, which uses an installed miniapp.
cmake_minimum_required(VERSION 3.22)
project(miniapp_examples LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF) # Kokkos asks for this.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
find_package(miniapp 0.1 REQUIRED)
foreach(example IN ITEMS apply_a_hamiltonian apply_a_laplacian constrain_a_bond integrate_an_overlap sum_a_series)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE miniapp::miniapp)
endforeach()
if(TARGET miniapp::mpi)
  add_executable(share_a_hamiltonian share_a_hamiltonian.cpp)
  target_link_libraries(share_a_hamiltonian PRIVATE miniapp::mpi)
endif()
