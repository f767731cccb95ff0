#include "backends/eigensolver.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <oneapi/mkl/blas.hpp>
#include <oneapi/mkl/lapack.hpp>

#include "backends/eigensolver_limit.hpp"
#include "backends/sycl/onemkl.hpp"
#include "backends/triangle.hpp"

namespace miniapp::backend {

namespace {

namespace lapack = oneapi::mkl::lapack;

constexpr auto job = oneapi::mkl::job::vec;
constexpr auto triangle = oneapi::mkl::uplo::lower;

std::int64_t workspace_for(const ExecutionSpace& space, int n) {
  return lapack::syevd_scratchpad_size<double>(space.sycl_queue(), job, triangle, n, n);
}

/// The result is LAPACK's `info` for the routine that call() launches.
template <class Call>
int info_of(const Call& call) {
  int info = 0;
  call_onemkl([&] {
    try {
      call().wait_and_throw();
    } catch (const lapack::computation_error& error) {
      info = static_cast<int>(error.info());
    }
  });
  return info;
}

}  // namespace

int largest_eigenproblem() {
  if (!Kokkos::is_initialized()) return largest_countable_order;
  int limit = 0;
  call_onemkl(
      [&] { limit = largest_order_with([](int n) { return static_cast<double>(workspace_for({}, n)); }); });
  return limit;
}

struct Eigensolver::State {
  ExecutionSpace space;
  View<double*> values = {}, work = {};

  double* room(View<double*>& array, std::int64_t size) const {
    if (std::ssize(array) < size) array = allocate<double*>(space, "miniapp::eigensolver::work", size);
    return array.data();
  }
};

Eigensolver::Eigensolver(const ExecutionSpace& space) : m_state(std::make_shared<State>(State{space})) {}

bool Eigensolver::factor(const Matrix& s) const {
  const Kokkos::Profiling::ScopedRegion region("miniapp::eigensolver::onemkl");
  State& state = *m_state;
  const int n = s.extent_int(0);
  return 0 == info_of([&] {
           const std::int64_t size =
               lapack::potrf_scratchpad_size<double>(state.space.sycl_queue(), triangle, n, n);
           return lapack::potrf(state.space.sycl_queue(), triangle, n, s.data(), n,
                                state.room(state.work, size), size);
         });
}

std::vector<double> Eigensolver::solve(const Matrix& h, const Matrix& factor, int count) const {
  using oneapi::mkl::side, oneapi::mkl::transpose;
  const Kokkos::Profiling::ScopedRegion region("miniapp::eigensolver::onemkl");
  State& state = *m_state;
  const int n = h.extent_int(0);
  const auto divide = [&](side from, transpose form, int columns) {
    call_onemkl([&] {
      oneapi::mkl::blas::column_major::trsm(state.space.sycl_queue(), from, triangle, form,
                                            oneapi::mkl::diag::nonunit, n, columns, 1.0, factor.data(), n,
                                            h.data(), n);
    });
  };
  mirror_upper_triangle(state.space, h);
  divide(side::left, transpose::nontrans, n);
  divide(side::right, transpose::trans, n);
  const int info = info_of([&] {
    const std::int64_t size = workspace_for(state.space, n);
    return lapack::syevd(state.space.sycl_queue(), job, triangle, n, h.data(), n, state.room(state.values, n),
                         state.room(state.work, size), size);
  });
  divide(side::left, transpose::trans, count);
  return eigenvalues_unless(info, download(state.space, View<double*>(state.values.data(), count)));
}

}  // namespace miniapp::backend
