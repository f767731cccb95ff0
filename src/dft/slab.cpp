#include "dft/slab.hpp"

namespace miniapp::dft {

double dot_product(const ExecutionSpace& space, const View<double*>& a, const View<double*>& b) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "miniapp::dft::dot_product", RangePolicy(space, 0, a.size()),
      KOKKOS_LAMBDA(std::int64_t i, double& partial) { partial += a(i) * b(i); }, sum);
  return sum;
}

}  // namespace miniapp::dft
