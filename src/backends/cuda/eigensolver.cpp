#include "backends/eigensolver.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <cusolverDn.h>

namespace miniapp::backend {

namespace {

void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    throw ResourceError(text("cuSOLVER failed with code ", static_cast<int>(status)));
}

}  // namespace

struct Eigensolver::State {
  ExecutionSpace space;
  View<int*> info;
  View<double*> work = {};  ///< The eigenvalues come first, and cuSOLVER's workspace follows.
  std::unique_ptr<cusolverDnContext, decltype(&cusolverDnDestroy)> handle{nullptr, cusolverDnDestroy};
};

Eigensolver::Eigensolver(const ExecutionSpace& space)
    : m_state(std::make_shared<State>(State{space, zeros<int*>(space, "miniapp::eigensolver::info", 1)})) {
  cusolverDnHandle_t handle = nullptr;
  check(cusolverDnCreate(&handle));
  m_state->handle.reset(handle);
  check(cusolverDnSetStream(handle, space.cuda_stream()));
}

std::vector<double> Eigensolver::solve(const Matrix& h, const Matrix& s) const {
  const Kokkos::Profiling::ScopedRegion region("miniapp::eigensolver::cusolver");
  auto& [space, info, work, handle] = *m_state;
  constexpr auto type = CUSOLVER_EIG_TYPE_1;
  constexpr auto job = CUSOLVER_EIG_MODE_VECTOR;
  constexpr auto triangle = CUBLAS_FILL_MODE_LOWER;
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
