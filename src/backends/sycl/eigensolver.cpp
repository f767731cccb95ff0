#include "backends/eigensolver.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <oneapi/mkl/lapack.hpp>

#include "backends/eigensolver_limit.hpp"
#include "backends/sycl/onemkl.hpp"

namespace miniapp::backend {

namespace {

namespace lapack = oneapi::mkl::lapack;

constexpr int problem_type = 1;  // It is H c = e S c.
constexpr auto job = oneapi::mkl::job::vec;
constexpr auto triangle = oneapi::mkl::uplo::lower;

std::int64_t workspace_for(const ExecutionSpace& space, int n) {
  return lapack::sygvd_scratchpad_size<double>(space.sycl_queue(), problem_type, job, triangle, n, n, n);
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
};

Eigensolver::Eigensolver(const ExecutionSpace& space) : m_state(std::make_shared<State>(State{space})) {}

std::vector<double> Eigensolver::solve(const Matrix& h, const Matrix& s) const {
  const Kokkos::Profiling::ScopedRegion region("miniapp::eigensolver::onemkl");
  State& state = *m_state;
  const int n = h.extent_int(0);
  int info = 0;
  call_onemkl([&] {
    const std::int64_t size = workspace_for(state.space, n);
    if (std::ssize(state.work) < size)
      state.work = allocate<double*>(state.space, "miniapp::eigensolver::work", size);
    if (state.values.extent_int(0) < n)
      state.values = allocate<double*>(state.space, "miniapp::eigensolver::values", n);
    try {
      lapack::sygvd(state.space.sycl_queue(), problem_type, job, triangle, n, h.data(), n, s.data(), n,
                    state.values.data(), state.work.data(), size)
          .wait_and_throw();
    } catch (const lapack::computation_error& error) {
      info = static_cast<int>(error.info());
    }
  });
  return eigenvalues_unless(info, download(state.space, View<double*>(state.values.data(), n)));
}

}  // namespace miniapp::backend
