// This program uses the whole interface of miniapp 0.1.0, and holds its answers to independent values.

#include "support.hpp"

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  try {
    released::check_context();
    released::check_constraints();
    released::check_covariant_derivative();
    released::check_grid_integration();
    released::check_local_hamiltonian();
    released::check_reduction();
  } catch (const std::exception& error) {
    released::expect(false, std::string("the library threw: ") + error.what());
  }
  std::printf("%d of %d checks failed\n", released::failures, released::checks);
  return released::failures == 0 ? 0 : 1;
}
