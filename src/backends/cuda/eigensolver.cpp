#include "backends/eigensolver.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <cublas_v2.h>
#include <cusolverDn.h>

#include "backends/eigensolver_limit.hpp"
#include "backends/triangle.hpp"

namespace miniapp::backend {

namespace {

constexpr auto by_number = CUSOLVER_EIG_RANGE_I;
constexpr auto job = CUSOLVER_EIG_MODE_VECTOR;
constexpr auto triangle = CUBLAS_FILL_MODE_LOWER;

void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    throw ResourceError(text("cuSOLVER failed with code ", static_cast<int>(status)));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw ResourceError(text("cuBLAS failed: ", cublasGetStatusString(status)));
}

using BlasHandle = std::unique_ptr<cublasContext, decltype(&cublasDestroy)>;

BlasHandle make_blas_handle() {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  return {handle, cublasDestroy};
}

using Handle = std::unique_ptr<cusolverDnContext, decltype(&cusolverDnDestroy)>;

Handle make_handle() {
  cusolverDnHandle_t handle = nullptr;
  check(cusolverDnCreate(&handle));
  return {handle, cusolverDnDestroy};
}

}  // namespace

int largest_eigenproblem() {
  if (!Kokkos::is_initialized()) return largest_countable_order;
  static const int limit = [] {
    const Handle handle = make_handle();
    return largest_order_with([&](int n) {
      int size = 0, found = 0;
      const auto status = cusolverDnDsyevdx_bufferSize(handle.get(), job, by_number, triangle, n, nullptr, n,
                                                       0, 0, 1, n, &found, nullptr, &size);
      return status == CUSOLVER_STATUS_SUCCESS ? size : 0;
    });
  }();
  return limit;
}

struct Eigensolver::State {
  ExecutionSpace space;
  View<int*> info;
  View<double*> values = {}, work = {};
  Handle handle = make_handle();
  BlasHandle blas = make_blas_handle();

  double* room(View<double*>& array, int size) const {
    if (array.extent_int(0) < size) array = allocate<double*>(space, "miniapp::eigensolver::work", size);
    return array.data();
  }
};

Eigensolver::Eigensolver(const ExecutionSpace& space)
    : m_state(std::make_shared<State>(State{space, zeros<int*>(space, "miniapp::eigensolver::info", 1)})) {
  check(cusolverDnSetStream(m_state->handle.get(), space.cuda_stream()));
  check(cublasSetStream(m_state->blas.get(), space.cuda_stream()));
}

bool Eigensolver::factor(const Matrix& s) const {
  const Kokkos::Profiling::ScopedRegion region("miniapp::eigensolver::cusolver");
  State& state = *m_state;
  const int n = s.extent_int(0);
  int size = 0;
  check(cusolverDnDpotrf_bufferSize(state.handle.get(), triangle, n, s.data(), n, &size));
  check(cusolverDnDpotrf(state.handle.get(), triangle, n, s.data(), n, state.room(state.work, size), size,
                         state.info.data()));
  return download(state.space, state.info).front() == 0;
}

std::vector<double> Eigensolver::solve(const Matrix& h, const Matrix& factor, int count) const {
  const Kokkos::Profiling::ScopedRegion region("miniapp::eigensolver::cusolver");
  State& state = *m_state;
  const int n = h.extent_int(0);
  const auto divide = [&](cublasSideMode_t from, cublasOperation_t form, int columns) {
    const double one = 1;
    check(cublasDtrsm(state.blas.get(), from, triangle, form, CUBLAS_DIAG_NON_UNIT, n, columns, &one,
                      factor.data(), n, h.data(), n));
  };
  mirror_upper_triangle(state.space, h);
  divide(CUBLAS_SIDE_LEFT, CUBLAS_OP_N, n);
  divide(CUBLAS_SIDE_RIGHT, CUBLAS_OP_T, n);
  double* const values = state.room(state.values, n);
  int size = 0, found = 0;
  check(cusolverDnDsyevdx_bufferSize(state.handle.get(), job, by_number, triangle, n, h.data(), n, 0, 0, 1,
                                     count, &found, values, &size));
  check(cusolverDnDsyevdx(state.handle.get(), job, by_number, triangle, n, h.data(), n, 0, 0, 1, count,
                          &found, values, state.room(state.work, size), size, state.info.data()));
  divide(CUBLAS_SIDE_LEFT, CUBLAS_OP_T, count);
  return eigenvalues_unless(download(state.space, state.info).front(),
                            download(state.space, View<double*>(values, count)));
}

}  // namespace miniapp::backend
