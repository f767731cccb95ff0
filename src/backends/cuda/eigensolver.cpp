#include "backends/eigensolver.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <cusolverDn.h>

#include "backends/eigensolver_limit.hpp"

namespace miniapp::backend {

namespace {

constexpr auto type = CUSOLVER_EIG_TYPE_1;
constexpr auto job = CUSOLVER_EIG_MODE_VECTOR;
constexpr auto triangle = CUBLAS_FILL_MODE_LOWER;

void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    throw ResourceError(text("cuSOLVER failed with code ", static_cast<int>(status)));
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
      int size = 0;
      const auto status = cusolverDnDsygvd_bufferSize(handle.get(), type, job, triangle, n, nullptr, n,
                                                      nullptr, n, nullptr, &size);
      return status == CUSOLVER_STATUS_SUCCESS ? size : 0;
    });
  }();
  return limit;
}

struct Eigensolver::State {
  ExecutionSpace space;
  View<int*> info;
  View<double*> work = {};  ///< The eigenvalues come first, and cuSOLVER's workspace follows.
  Handle handle = make_handle();
};

Eigensolver::Eigensolver(const ExecutionSpace& space)
    : m_state(std::make_shared<State>(State{space, zeros<int*>(space, "miniapp::eigensolver::info", 1)})) {
  check(cusolverDnSetStream(m_state->handle.get(), space.cuda_stream()));
}

std::vector<double> Eigensolver::solve(const Matrix& h, const Matrix& s) const {
  const Kokkos::Profiling::ScopedRegion region("miniapp::eigensolver::cusolver");
  auto& [space, info, work, handle] = *m_state;
  constexpr int workspace_alignment = 32;  // doubles
  const int n = h.extent_int(0);
  const std::size_t start = round_up(n, workspace_alignment);
  int size = 0;
  check(cusolverDnDsygvd_bufferSize(handle.get(), type, job, triangle, n, h.data(), n, s.data(), n,
                                    work.data(), &size));
  if (work.size() < start + size) work = allocate<double*>(space, "miniapp::eigensolver::work", start + size);
  check(cusolverDnDsygvd(handle.get(), type, job, triangle, n, h.data(), n, s.data(), n, work.data(),
                         work.data() + start, size, info.data()));
  return eigenvalues_unless(download(space, info).front(), download(space, View<double*>(work.data(), n)));
}

}  // namespace miniapp::backend
