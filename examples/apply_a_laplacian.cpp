// Applies the gauge Laplacian to a constant field, with every link diag(exp(i a), exp(-i a), 1). The first
// colour's eigenvalue is 8 cos(a) - 8, which is -4 for a = pi / 3.

#include <miniapp/covariant_derivative.hpp>

#include <cmath>
#include <cstdio>
#include <numbers>

constexpr int axes = 4, colours = 3, reals_per_link = colours * colours * 2;

/// Fills each site's row with [axis][row][column][real, imaginary].
void diagonal_links(std::int64_t /*first_site*/, const miniapp::View<double**>& links) {
  constexpr double angle = std::numbers::pi / 3, phases[colours] = {angle, -angle, 0};
  const auto host = Kokkos::create_mirror(links);  // zeros
  for (int site = 0; site < links.extent_int(0); ++site) {
    for (int axis = 0; axis < axes; ++axis) {
      for (int c = 0; c < colours; ++c) {
        const int diagonal = axis * reals_per_link + (c * colours + c) * 2;
        host(site, diagonal) = std::cos(phases[c]);
        host(site, diagonal + 1) = std::sin(phases[c]);
      }
    }
  }
  Kokkos::deep_copy(links, host);
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const miniapp::Context context;
  constexpr int spins = 1;
  constexpr auto storage = miniapp::Storage::float64;
  const miniapp::GaugeLattice lattice{.extents = {4, 4, 4, 4}};
  const miniapp::GaugeField links(context, lattice, storage, reals_per_link, diagonal_links);
  miniapp::GaugeLaplacian laplacian(context, links, spins);

  // A field has a layout of its own, so values go in and out as a row for each site.
  const miniapp::Domain domain =
      miniapp::domain_of(lattice, context.communicator.rank, context.communicator.size);
  const miniapp::View<double**> values("values", domain.sites(), spins * colours * 2);
  miniapp::SpinorField in(context, lattice, storage, spins), out(context, lattice, storage, spins);
  Kokkos::deep_copy(values, 1);
  in.write(values);
  laplacian.apply(in, out);
  out.read(values);

  const auto result = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), values);
  std::printf("The eigenvalue is %.6f\n", result(0, 0));
}
