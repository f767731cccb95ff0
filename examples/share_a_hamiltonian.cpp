// Divides one band among MPI's ranks: each has some of its plane waves, and some planes of the potential.
// The band is 1 + exp(i x), and V = cos x couples its two waves by 1/2. Their kinetic energies are 0 and 1/2,
// so the energy per electron is (0 + 1/2 + 2 (1/2)) / 2 = 0.75 Ha.

#include <miniapp/local_hamiltonian.hpp>
#include <miniapp/mpi.hpp>

#include <cmath>
#include <cstdio>
#include <numbers>

void apply_to_one_band() {
  constexpr double side = 2 * std::numbers::pi, cutoff = 1;
  constexpr int n = 8;
  const miniapp::Cell cell{{{side, 0, 0}, {0, side, 0}, {0, 0, side}}};

  miniapp::Context context;
  context.communicator = miniapp::communicator_of(MPI_COMM_WORLD);
  const miniapp::BandGroups groups(context.communicator, context.communicator.size);  // There is one group.
  const miniapp::PlaneWaves waves(cell, {n, n, n}, cutoff, {}, {groups.within.rank, groups.within.size});
  miniapp::LocalHamiltonian<double> hamiltonian(context, groups, waves, 1);
  const miniapp::Range planes = groups.within.share(n);

  const miniapp::View<double*> v("v", planes.size() * n * n);
  const auto v_on_host = Kokkos::create_mirror_view(v);
  for (std::size_t point = 0; point < v.size(); ++point)
    v_on_host(point) = std::cos(side * static_cast<double>(planes.begin + point / (n * n)) / n);
  Kokkos::deep_copy(v, v_on_host);

  using Plan = miniapp::LocalHamiltonian<double>;
  const Plan::Output band("band", 1, waves.size()), out("out", 1, waves.size());
  const auto band_on_host = Kokkos::create_mirror_view(band);
  for (int g = 0; g < waves.size(); ++g) {
    const auto [x, y, z] = waves.miller()[g];
    band_on_host(0, g) = (x == 0 || x == 1) && y == 0 && z == 0 ? std::sqrt(0.5) : 0;
  }
  Kokkos::deep_copy(band, band_on_host);

  const Plan::Matrix energy("energy", 1, 1);
  hamiltonian.apply(v, band, out);
  hamiltonian.subspace_matrix(band, out, energy);
  const auto energy_on_host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), energy);
  if (context.communicator.rank == 0)
    std::printf("On %d ranks the energy is %.6f Ha\n", context.communicator.size,
                energy_on_host(0, 0).real());
}

int main(int argc, char** argv) {
  int threads = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
  {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    apply_to_one_band();
  }
  MPI_Finalize();
}
