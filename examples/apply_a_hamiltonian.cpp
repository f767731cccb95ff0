// Applies -laplacian / 2 + V to the plane wave exp(i x), where V is constant. The eigenvalue is 1/2 + V.

#include <miniapp/local_hamiltonian.hpp>

#include <algorithm>
#include <cstdio>
#include <numbers>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const miniapp::Context context;
  using Hamiltonian = miniapp::LocalHamiltonian<double>;
  constexpr double side = 2 * std::numbers::pi;   // bohr, so that G is its Miller indices
  constexpr double cutoff = 3, potential = 0.25;  // Hartree
  constexpr int bands = 1;
  const miniapp::GridShape grid{12, 12, 12};
  const miniapp::PlaneWaves waves({{{side, 0, 0}, {0, side, 0}, {0, 0, side}}}, grid, cutoff);
  Hamiltonian hamiltonian(context, waves, bands);

  // A band's coefficients are in the order of the waves' Miller indices.
  const auto& miller = waves.miller();
  const auto wave = std::find(miller.begin(), miller.end(), std::array{1, 0, 0}) - miller.begin();
  const Hamiltonian::Output phi("phi", bands, waves.size()), h_phi("h_phi", bands, waves.size());
  const miniapp::View<double*> v("v", grid[0] * grid[1] * grid[2]);
  Kokkos::deep_copy(Kokkos::subview(phi, 0, wave), Hamiltonian::Complex(1));
  Kokkos::deep_copy(v, potential);
  hamiltonian.apply(v, phi, h_phi);

  const auto result = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), h_phi);
  std::printf("The energy is %.6f Ha\n", result(0, wave).real());
}
