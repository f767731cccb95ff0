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

std::vector<double> Eigensolver::solve(const Matrix& h, const Matrix& s) const {
  const Kokkos::Profiling::ScopedRegion region("miniapp::eigensolver::rocsolver");
  auto& [space, info, work] = *m_state;
  const int n = h.extent_int(0);
  if (work.extent_int(0) < 2 * n) work = allocate<double*>(space, "miniapp::eigensolver::work", 2 * n);
  check_rocblas(
      rocsolver_dsygvd(rocblas_on(space), rocblas_eform_ax, rocblas_evect_original, rocblas_fill_lower, n,
                       h.data(), n, s.data(), n, work.data(), work.data() + n, info.data()),
      "rocsolver_dsygvd");
  return eigenvalues_unless(download(space, info).front(), download(space, View<double*>(work.data(), n)));
}

}  // namespace miniapp::backend
