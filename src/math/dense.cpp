#include "math/dense.hpp"

#include "backends/dense.hpp"

namespace miniapp {

namespace {

/// BLAS sees a row-major matrix as its transpose.
auto as_columns(const Factor& factor) {
  using Columns = backend::Columns<double>;
  const Columns whole(factor.matrix.data(), factor.matrix.extent(1), factor.matrix.extent(0));
  return Columns(Kokkos::subview(whole, std::pair(factor.columns.begin, factor.columns.end), Kokkos::ALL));
}

backend::Form form_of(const Factor& factor) {
  return factor.transposed ? backend::Form::transposed : backend::Form::plain;
}

}  // namespace

void multiply(const ExecutionSpace& space, double alpha, const Factor& a, const Factor& b, double beta,
              const Factor& c) {
  if (as_columns(c).size() == 0) return;
  if (a.matrix.size() > 0)
    return backend::gemm<double>(space, form_of(b), form_of(a), alpha, as_columns(b), as_columns(a), beta,
                                 as_columns(c));
  if (beta == 0) Kokkos::deep_copy(space, as_columns(c), 0);
}

}  // namespace miniapp
