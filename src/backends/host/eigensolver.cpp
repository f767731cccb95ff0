// LAPACK solves on the host. A device with no eigensolver of its own falls back on it through a copy.

#include "backends/eigensolver.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "backends/lapack.hpp"

namespace miniapp::backend {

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
  const int n = h.extent_int(0), type = 1;
  // dsygvd needs at least 1 + 6 n + 2 n^2 reals and 3 + 5 n integers. More reals let it work in blocks.
  constexpr int work_per_row = 64;
  const int work_size = 1 + work_per_row * n + 2 * n * n, integers_size = 3 + 5 * n;
  if (std::ssize(work) < work_size) work.resize(work_size);
  std::vector<int> integers(integers_size);
  std::vector<double> values(n);
  int info = 0;
  dsygvd_(&type, "V", "L", &n, a.data(), &n, b.data(), &n, values.data(), work.data(), &work_size,
          integers.data(), &integers_size, &info, 1, 1);
  Kokkos::deep_copy(space, h, a);
  space.fence("miniapp::eigensolver::lapack");
  return eigenvalues_unless(info, std::move(values));
}

}  // namespace miniapp::backend
