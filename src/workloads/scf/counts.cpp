#include "workloads/scf/counts.hpp"

#include "math/lattice.hpp"
#include "math/structure.hpp"
#include "math/wave_shares.hpp"
#include "workloads/electronic/counts.hpp"

namespace miniapp::workloads {

namespace {

/// The potential matrix and the density each take a product and a sum for each pair of orbitals at a point.
/// The dense eigenproblem and the density matrix take the rest. S, the bare H and D are read or written once.
Work in_orbitals(const KohnShamInput& input, const dft::Model& whole, Transport* ranks) {
  const double products = orbital_products(input.one().structure, input.one().grid, input.replicas(), ranks);
  const auto n = static_cast<double>(first_orbitals(whole.structure).back());
  constexpr int flops_per_product = 4, matrices = 3;
  // The dense algebra counts n^2 (8 n / 3 + 3 b + o), for n orbitals, b bands and o occupied ones.
  return {flops_per_product * products + n * n * (8 * n / 3 + 3 * whole.bands + whole.occupied()),
          matrices * n * n * sizeof(double)};
}

/// A real transform counts 2.5 n log2 n, and a symmetric product one triangle.
Work in_plane_waves(const dft::Model& whole) {
  const auto points = static_cast<double>(point_count(whole.grid));
  const auto projectors = static_cast<double>(whole.projector_strengths().size());
  const auto few_waves =
      PlaneWaves::gamma(whole.structure.cell, whole.grid, whole.cutoff, {0, std::numeric_limits<int>::max()});
  const double reals = 2.0 * static_cast<double>(whole_size(few_waves));
  const double transform = 2.5 * points * std::log2(points), bands = whole.bands;
  // H takes a band to the grid and back, and through two products with the projectors, at 2 flops a term.
  const double hamiltonian = 2 * transform + 4 * projectors * reals;
  // The subspace has one block of bands at first, then two, and then three.
  const auto subspace = [](int blocks) { return 2 * blocks * blocks + 4 * blocks; };
  const double subspaces = subspace(1) + subspace(2) + (counted_steps - 1) * subspace(3);
  return {
      bands * ((counted_steps + 1) * hamiltonian + subspaces * bands * reals) + whole.occupied() * transform,
      reals * (2 * bands + projectors) * sizeof(double)};
}

}  // namespace

Work iteration_work(const KohnShamInput& input, Transport* ranks) {
  constexpr int fields = 3;  // They are the two densities and the potential.
  const dft::Model whole = input.whole();
  Work work =
      whole.basis == dft::BasisKind::orbitals ? in_orbitals(input, whole, ranks) : in_plane_waves(whole);
  work.bytes += fields * static_cast<double>(point_count(whole.grid)) * sizeof(double);
  return work;
}

}  // namespace miniapp::workloads
