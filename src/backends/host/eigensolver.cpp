// LAPACK solves on the host. A device with no eigensolver of its own falls back on it through a copy.

#include "backends/eigensolver.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "backends/eigensolver_limit.hpp"
#include "backends/lapack.hpp"

namespace miniapp::backend {

namespace {

constexpr int problem_type = 1;  // It is H c = e S c.

/// The result is the number of reals that LAPACK asks for.
double workspace_for(int n) {
  const int query = -1;
  double unused = 0, reals = 0;
  int integers = 0, info = 0;
  dsygvd_(&problem_type, "V", "L", &n, &unused, &n, &unused, &n, &unused, &reals, &query, &integers, &query,
          &info, 1, 1);
  return reals;
}

}  // namespace

int largest_eigenproblem() { return largest_order_with(workspace_for); }

struct Eigensolver::State {
  ExecutionSpace space;
  std::vector<double> work = {};
};

Eigensolver::Eigensolver(const ExecutionSpace& space) : m_state(std::make_shared<State>(State{space})) {}

std::vector<double> Eigensolver::solve(const Matrix& h, const Matrix& s) const {
  const Kokkos::Profiling::ScopedRegion region(on_host ? "miniapp::eigensolver::lapack"
                                                       : "miniapp::eigensolver::lapack_fallback");
  auto& [space, work] = *m_state;
  const auto a = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), h);
  const auto b = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), s);
  const int n = h.extent_int(0);
  // LAPACK asks for the least that will do. More reals let it work in blocks.
  constexpr double spare_per_row = 58, most_reals = std::numeric_limits<int>::max();
  const auto work_size = static_cast<int>(std::min(workspace_for(n) + spare_per_row * n, most_reals));
  const int integers_size = 3 + 5 * n;
  if (std::ssize(work) < work_size) work.resize(work_size);
  std::vector<int> integers(integers_size);
  std::vector<double> values(n);
  int info = 0;
  dsygvd_(&problem_type, "V", "L", &n, a.data(), &n, b.data(), &n, values.data(), work.data(), &work_size,
          integers.data(), &integers_size, &info, 1, 1);
  Kokkos::deep_copy(space, h, a);
  space.fence("miniapp::eigensolver::lapack");
  return eigenvalues_unless(info, std::move(values));
}

}  // namespace miniapp::backend
