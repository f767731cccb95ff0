// On a CPU each small group has a SIMD lane, so each shape has a launch of its own.

#include "kernels/constraints/portable/group_in_registers.hpp"

namespace miniapp::constraints {

namespace {

template <Shape Kind, class Real>
struct SmallGroupKernel {
  using T = Pack<Real>;
  using Group = GroupInRegisters<Kind, T>;
  static constexpr int coordinates = 3 * Group::atoms;

  Step<Real> step;
  std::int64_t count;  ///< There are this many groups.
  std::int64_t padded;
  int per_team;
  const int* atoms;            ///< [group][atom]
  const Real* inverse_masses;  ///< [atom][group]
  const Real* lengths;         ///< [bond][group]

  template <class Before, class Moved>
  KOKKOS_FORCEINLINE_FUNCTION void solve(Group& group, std::int64_t g, const Before& before,
                                         const Moved& moved) const {
    for (int n = 0; n < Group::atoms; ++n) group.inverse_mass[n] = load<T>(inverse_masses + n * padded + g);
    for (int b = 0; b < Group::bonds; ++b) group.length[b] = load<T>(lengths + b * padded + g);
    group.solve(step, before, moved, [&](LincsFault::Cause cause, int bond, const T& margin) {
      Real margins[lanes<T>];
      store(margin, margins);
      for (int lane = 0; lane < lanes<T>; ++lane) {
        const int* own = atoms + (g + lane) * Group::atoms;
        if (margins[lane] >= 0 || g + lane >= count) continue;
        step.faults.record(cause, own[Group::first(bond)], own[Group::second(bond)]);
      }
    });
  }

  /// Each lane reads its atoms where they lie.
  [[gnu::flatten]] void operator()(std::int64_t team) const {
    T virial[virial_components];
    for (T& sum : virial) sum = T(0);
    for (std::int64_t g = team * per_team; g < Kokkos::min((team + 1) * per_team, count); g += lanes<T>) {
      const int* own = atoms + g * Group::atoms;
      const auto live = static_cast<int>(Kokkos::min<std::int64_t>(lanes<T>, count - g));
      const auto start = [&](int lane, int atom) {
        return 3 * std::int64_t{own[lane * Group::atoms + atom]};
      };
      const auto reader = [&](const Real* vectors) {
        return [&, vectors](int atom, int a) {
          return generate<T>([&](int lane) { return vectors[start(lane, atom) + a]; });
        };
      };
      Group group;
      solve(group, g, reader(step.before.data()), reader(step.moved.data()));
      if (step.with_virial()) group.add_virial(virial, generate<T>([&](int lane) { return lane < live; }));

      Real shifts[coordinates][lanes<T>];
      for (int k = 0; k < coordinates; ++k) store(group.shift[k / 3][k % 3], shifts[k]);
      const auto add_shifts = [&](Real* vectors, Real scale) {
        for (int lane = 0; lane < live; ++lane) {
          MINIAPP_UNROLL
          for (int k = 0; k < coordinates; ++k)
            vectors[start(lane, k / 3) + k % 3] += scale * shifts[k][lane];
        }
      };
      add_shifts(step.moved.data(), 1);
      if (step.with_velocities()) add_shifts(step.velocities.data(), step.inverse_dt);
    }
    if (step.with_virial()) {
      double sums[virial_components];
      for (int k = 0; k < virial_components; ++k) sums[k] = sum_of_lanes(virial[k]);
      step.store_virial(team, sums);
    }
  }
};

template <Shape Kind, class Real>
class SmallGroupSolver final : public Solver<Real> {
  using Kernel = SmallGroupKernel<Kind, Real>;
  using Group = typename Kernel::Group;

 public:
  SmallGroupSolver(const Context& context, const Chains& chains, const View<int*>& centres)
      : m_space(context.space),
        m_count(std::ssize(centres)),
        m_per_team(look_up_groups_per_team(context)),
        m_padded(round_up(m_count, m_per_team)),
        m_atoms(allocate<int*>(m_space, "miniapp::constraints::atoms", m_padded * Group::atoms)),
        m_inverse_masses(
            allocate<Real*>(m_space, "miniapp::constraints::inverse_masses", m_padded * Group::atoms)),
        m_lengths(allocate<Real*>(m_space, "miniapp::constraints::lengths", m_padded * Group::bonds)) {
    Kokkos::parallel_for(
        "miniapp::constraints::fill_tables", RangePolicy(m_space, 0, m_padded), [&](std::int64_t g) {
          // The padding repeats the last group, and its results are dropped.
          const SmallGroup group = chains.group_around(centres(std::min(g, m_count - 1)));
          for (int n = 0; n < Group::atoms; ++n) {
            m_atoms(g * Group::atoms + n) = group.atoms[n];
            m_inverse_masses(n * m_padded + g) = static_cast<Real>(1 / chains.masses[group.atoms[n]]);
          }
          for (int b = 0; b < Group::bonds; ++b)
            m_lengths(b * m_padded + g) = static_cast<Real>(chains.constraints[group.constraints[b]].length);
        });
    m_space.fence("miniapp::constraints::fill_tables");
  }

  std::int64_t virial_rows() const override { return m_padded / m_per_team; }

  void apply(const Step<Real>& step) override {
    Kokkos::parallel_for("miniapp::constraints::small_groups", RangePolicy(m_space, 0, virial_rows()),
                         Kernel{step, m_count, m_padded, m_per_team, m_atoms.data(), m_inverse_masses.data(),
                                m_lengths.data()});
  }

 private:
  ExecutionSpace m_space;
  std::int64_t m_count;
  int m_per_team;
  std::int64_t m_padded;
  View<int*> m_atoms;
  View<Real*> m_inverse_masses;
  View<Real*> m_lengths;
};

}  // namespace

template <class Real>
void add_small_group_solvers(const Context& context, const SmallGroups& groups, Solvers<Real>& solvers) {
  static_for<static_cast<int>(Shape::none)>([&](auto number) {
    constexpr auto shape = static_cast<Shape>(number());
    if (const auto centres = groups.centres(shape, shape); centres.size() > 0)
      solvers.push_back(std::make_unique<SmallGroupSolver<shape, Real>>(context, groups.chains(), centres));
  });
}

template void add_small_group_solvers(const Context&, const SmallGroups&, Solvers<float>&);
template void add_small_group_solvers(const Context&, const SmallGroups&, Solvers<double>&);

}  // namespace miniapp::constraints
