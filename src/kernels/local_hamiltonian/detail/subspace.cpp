#include "kernels/local_hamiltonian/detail/subspace.hpp"

#include "backends/dense.hpp"

namespace miniapp::local {

template <class Real>
void inner_products(const ExecutionSpace& space, const PlaneWaves& waves, Bands<Real> left,
                    Bands<Real> right) {
  using Complex = Kokkos::complex<Real>;
  using Columns = backend::Columns<const Complex>;
  if (left.count() == 0 || right.count() == 0) return;
  const Columns a(left.in.data(), left.waves(), left.count());
  const Columns b(right.in.data(), right.waves(), right.count());
  const backend::Columns<Complex> matrix(right.out.data(), left.count(), right.count());
  backend::gemm<Complex>(space, backend::Form::adjoint, backend::Form::plain, Complex(1), a, b, Complex(0),
                         matrix);
  if (!waves.real()) return;

  // The half of the sphere that is not stored adds the conjugate, but for G = 0.
  const auto origin = std::ranges::lower_bound(waves.miller(), PlaneWaves::Miller{}) - waves.miller().begin();
  for_each_in_rows(
      "miniapp::local_hamiltonian::complete_sphere", space, right.count(), left.count(),
      KOKKOS_LAMBDA(std::int64_t j, int i) {
        matrix(i, j) = 2 * matrix(i, j).real() - a(origin, i).real() * b(origin, j).real();
      });
}

template void inner_products(const ExecutionSpace&, const PlaneWaves&, Bands<float>, Bands<float>);
template void inner_products(const ExecutionSpace&, const PlaneWaves&, Bands<double>, Bands<double>);

}  // namespace miniapp::local
