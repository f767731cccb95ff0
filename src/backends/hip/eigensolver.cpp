#include "backends/eigensolver.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <rocsolver/rocsolver.h>

#include "backends/eigensolver_limit.hpp"
#include "backends/hip/rocblas.hpp"

namespace miniapp::backend {

/// rocSOLVER counts its workspace in 64 bits, so only the matrix itself sets a limit.
int largest_eigenproblem() { return largest_countable_order; }

struct Eigensolver::State {
  ExecutionSpace space;
  View<rocblas_int*> info;
  /// The eigenvalues come first, and the tridiagonal matrix's off-diagonal follows.
  View<double*> work = {};
};

Eigensolver::Eigensolver(const ExecutionSpace& space)
    : m_state(std::make_shared<State>(
          State{space, zeros<rocblas_int*>(space, "miniapp::eigensolver::info", 1)})) {}

bool Eigensolver::factor(const Matrix& s) const {
  const Kokkos::Profiling::ScopedRegion region("miniapp::eigensolver::rocsolver");
  auto& [space, info, work] = *m_state;
  const int n = s.extent_int(0);
  check_rocblas(rocsolver_dpotrf(rocblas_on(space), rocblas_fill_lower, n, s.data(), n, info.data()),
                "rocsolver_dpotrf");
  return download(space, info).front() == 0;
}

std::vector<double> Eigensolver::solve(const Matrix& h, const Matrix& factor, int count) const {
  const Kokkos::Profiling::ScopedRegion region("miniapp::eigensolver::rocsolver");
  auto& [space, info, work] = *m_state;
  const rocblas_handle handle = rocblas_on(space);
  const int n = h.extent_int(0);
  const double one = 1;
  if (work.extent_int(0) < 2 * n) work = allocate<double*>(space, "miniapp::eigensolver::work", 2 * n);
  check_rocblas(
      rocsolver_dsygst(handle, rocblas_eform_ax, rocblas_fill_lower, n, h.data(), n, factor.data(), n),
      "rocsolver_dsygst");
  check_rocblas(rocsolver_dsyevd(handle, rocblas_evect_original, rocblas_fill_lower, n, h.data(), n,
                                 work.data(), work.data() + n, info.data()),
                "rocsolver_dsyevd");
  check_rocblas(rocblas_dtrsm(handle, rocblas_side_left, rocblas_fill_lower, rocblas_operation_transpose,
                              rocblas_diagonal_non_unit, n, count, &one, factor.data(), n, h.data(), n),
                "rocblas_dtrsm");
  return eigenvalues_unless(download(space, info).front(),
                            download(space, View<double*>(work.data(), count)));
}

}  // namespace miniapp::backend
