// Integrates on a grid the overlap of two normalised Gaussians exp(-r^2) that are a distance d apart.
// The exact answer is exp(-d^2 / 2).

#include <miniapp/grid_integration.hpp>

#include <cmath>
#include <cstdio>
#include <numbers>

/// Gives a species with one s orbital, which is tabulated out to 5 bohr.
miniapp::Species gaussian_species() {
  constexpr double pi = std::numbers::pi, spacing = 0.01;
  constexpr int radii = 501;
  const double norm = std::sqrt(4 * pi) * std::pow(2 / pi, 0.75);
  miniapp::RadialFunction s{.l = 0, .values = {}};
  for (int i = 0; i < radii; ++i) s.values.push_back(norm * std::exp(-std::pow(i * spacing, 2)));
  return {.spacing = spacing, .functions = {s}};
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const miniapp::Context context;
  constexpr double side = 12, distance = 1;  // bohr
  const miniapp::Structure structure{.cell = {{{side, 0, 0}, {0, side, 0}, {0, 0, side}}},
                                     .species = {gaussian_species()},
                                     .atoms = {{0, {0, 0, 0}}, {0, {distance, 0, 0}}}};
  const miniapp::GridShape grid{32, 32, 32};
  miniapp::GridIntegration<double> integration(context, structure, grid);

  // The matrix of the potential V = 1 is the overlap matrix.
  const miniapp::View<double*> v("v", grid[0] * grid[1] * grid[2]);
  const miniapp::View<double*> matrix("matrix", integration.layout().size());
  Kokkos::deep_copy(v, 1);
  integration.potential_matrix(v, matrix);

  const auto overlaps = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), matrix);
  std::printf("The overlap is %.6f\n", overlaps(integration.layout().find(0, 1)));
}
