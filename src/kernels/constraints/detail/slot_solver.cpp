#include "kernels/constraints/detail/slot_solver.hpp"

namespace miniapp::constraints {

template <class Real>
SlotSolver<Real>::SlotSolver(const ExecutionSpace& given_space, const Topology& topology, const Slots& slots)
    : space(given_space),
      m_blocks(static_cast<int>(slots.first_of_block.size()) - 1),
      m_first_of_group(upload(space, "miniapp::constraints::first_of_group", slots.first_of_group)),
      m_growth(zeros<Real*>(space, "miniapp::constraints::growth", slots.size())) {
  std::vector<Real> inverse_masses(topology.masses.size());
  std::ranges::transform(topology.masses, inverse_masses.begin(),
                         [](double mass) { return static_cast<Real>(1 / mass); });
  tables = {slots.size(),
            slots.has_triangles,
            keep("first_of_block", slots.first_of_block),
            keep("pairs", slots.pairs),
            keep("lengths", converted<Real>(slots.lengths)),
            keep("inverse_masses", inverse_masses),
            m_growth.data()};
}

template <class Real>
SlotSolver<Real>::~SlotSolver() {}  // NOLINT(modernize-use-equals-default)

/// The kernel logs each group whose last term outgrew its first.
template <class Real>
void SlotSolver<Real>::find_faults(const FaultLog& faults) {
  const SlotTables<Real> slots = tables;
  const View<int*> firsts = m_first_of_group;
  Kokkos::parallel_for(
      "miniapp::constraints::find_divergence", RangePolicy(space, 0, firsts.size() - 1),
      KOKKOS_LAMBDA(std::int64_t group) {
        double sum = 0;
        for (int slot = firsts(group); slot < firsts(group + 1); ++slot) {
          sum += slots.growth[slot];
          slots.growth[slot] = 0;
        }
        const auto [i, j] = slots.pairs[firsts(group)];
        if (!(sum <= 0)) faults.record(LincsFault::Cause::diverged, i, j);
      });
}

template class SlotSolver<float>;
template class SlotSolver<double>;

}  // namespace miniapp::constraints
