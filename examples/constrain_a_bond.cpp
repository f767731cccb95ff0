// Pulls a stretched O-H bond back to its length with LINCS, on whichever device Kokkos was built for.

#include <miniapp/constraints.hpp>

#include <cstdio>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const miniapp::Context context;
  const miniapp::Topology topology{.masses = {16, 1}, .constraints = {{{0, 1}, 0.1}}};
  miniapp::Lincs<double> lincs(context, topology);

  // The oxygen is at the origin, and a step of 2 fs has moved the hydrogen from 0.1 nm to 0.117 nm.
  const miniapp::View<double* [3]> before("before", 2), x("x", 2);
  Kokkos::deep_copy(Kokkos::subview(before, 1, 0), 0.1);
  Kokkos::deep_copy(Kokkos::subview(x, 1, 0), 0.117);
  const miniapp::Cell no_box{};
  constexpr double dt = 0.002;  // ps
  lincs.apply(no_box, before, x, dt);

  const auto moved = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), x);
  std::printf("O at %.6f nm, H at %.6f nm\n", moved(0, 0), moved(1, 0));
}
