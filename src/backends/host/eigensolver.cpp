// LAPACK solves on the host. A device with no eigensolver of its own falls back on it through a copy.

#include "backends/eigensolver.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "backends/eigensolver_limit.hpp"
#include "backends/lapack.hpp"

namespace miniapp::backend {

namespace {

constexpr int problem_type = 1;  // It is H c = e S c.
constexpr const char* region_name =
    on_host ? "miniapp::eigensolver::lapack" : "miniapp::eigensolver::lapack_fallback";

/// The result is the number of reals that LAPACK asks for, to solve a tridiagonal problem.
double workspace_for(int n) {
  const int query = -1;
  double unused = 0, reals = 0;
  int integers = 0, info = 0;
  dstedc_("I", &n, &unused, &unused, &unused, &n, &reals, &query, &integers, &query, &info, 1);
  return reals;
}

}  // namespace

int largest_eigenproblem() {
  // A small problem needs less than its matrix.
  constexpr double least_order = 100;
  return largest_order_with(
      [](int n) { return n < least_order ? least_order * least_order : workspace_for(n); });
}

struct Eigensolver::State {
  ExecutionSpace space;
  std::vector<double> work = {}, vectors = {};
};

Eigensolver::Eigensolver(const ExecutionSpace& space) : m_state(std::make_shared<State>(State{space})) {}

bool Eigensolver::factor(const Matrix& s) const {
  const Kokkos::Profiling::ScopedRegion region(region_name);
  const auto b = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), s);
  const int n = s.extent_int(0);
  int info = 0;
  dpotrf_("L", &n, b.data(), &n, &info, 1);
  Kokkos::deep_copy(m_state->space, s, b);
  m_state->space.fence(region_name);
  return info == 0;
}

/// These are the steps of dsygvd, but only the wanted vectors are transformed back.
std::vector<double> Eigensolver::solve(const Matrix& h, const Matrix& factor, int count) const {
  const Kokkos::Profiling::ScopedRegion region(region_name);
  auto& [space, work, vectors] = *m_state;
  const auto a = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), h);
  const auto b = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), factor);
  const int n = h.extent_int(0);
  constexpr double block = 65;  // With this many more rows, the reductions work in blocks.
  const auto work_size = static_cast<int>(std::max(workspace_for(n), block * (n + block)));
  const int integers_size = 3 + 5 * n;
  work.resize(std::max<std::size_t>(work.size(), work_size));
  vectors.resize(std::max(vectors.size(), h.size()));
  std::vector<int> integers(integers_size);
  std::vector<double> values(n), beside(n), scales(n);
  int info = 0;
  dsygst_(&problem_type, "L", &n, a.data(), &n, b.data(), &n, &info, 1);
  dsytrd_("L", &n, a.data(), &n, values.data(), beside.data(), scales.data(), work.data(), &work_size, &info,
          1);
  const auto finite = [](double x) { return std::isfinite(x); };
  if (!std::ranges::all_of(values, finite) || !std::ranges::all_of(beside, finite))
    return std::vector(count, std::nan(""));
  dstedc_("I", &n, values.data(), beside.data(), vectors.data(), &n, work.data(), &work_size, integers.data(),
          &integers_size, &info, 1);
  values.resize(count);
  if (info != 0) return eigenvalues_unless(info, values);

  const double one = 1;
  dormtr_("L", "L", "N", &n, &count, a.data(), &n, scales.data(), vectors.data(), &n, work.data(), &work_size,
          &info, 1, 1, 1);
  dtrsm_("L", "L", "T", "N", &n, &count, &one, b.data(), &n, vectors.data(), &n, 1, 1, 1, 1);
  const std::size_t size = std::size_t{1} * count * n;
  Kokkos::deep_copy(space, View<double*>(h.data(), size), HostView<double*>(vectors.data(), size));
  space.fence(region_name);
  return values;
}

}  // namespace miniapp::backend
