// The tuned path for small groups reads each atom once and writes it once, with no atomics and no tables of
// couplings.

#include "backends/launch_bounds.hpp"
#include "backends/unroll.hpp"
#include "core/host_loops.hpp"
#include "kernels/constraints/portable/group_in_registers.hpp"

namespace miniapp::constraints {

namespace {

/// The central atom is whichever end of the first bond has more bonds.
int central_atom(const Graph& graph, std::span<const int> group) {
  const auto [i, j] = graph.topology().constraints[group[0]].atoms;
  return graph.constraints_of(j).size() > graph.constraints_of(i).size() ? j : i;
}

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

  /// Each group has a SIMD lane, which reads the atoms where they lie.
  [[gnu::flatten]] KOKKOS_FUNCTION void run_on_host(std::int64_t team) const {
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

  /// Each group has a thread. The team moves its atoms through scratch memory a coordinate per thread, so
  /// that neighbouring threads touch neighbouring addresses wherever the atoms are in order.
  KOKKOS_FUNCTION void run_on_device(const Team& team) const {
    const int thread = team.team_rank();
    const std::int64_t first = std::int64_t{team.league_rank()} * per_team;
    const auto live = static_cast<int>(Kokkos::min<std::int64_t>(per_team, count - first));
    Real* before = take_scratch<Real>(team, 2 * coordinates * per_team);
    Real* moved = before + coordinates * per_team;

    const auto slot = [&](int n) { return static_cast<unsigned>(thread + n * per_team); };
    int atom[coordinates] = {};
    Real velocity[coordinates];
    const auto address = [&](int n) { return 3 * std::int64_t{atom[n]} + slot(n) % 3; };
    MINIAPP_UNROLL
    for (int n = 0; n < coordinates; ++n) atom[n] = atoms[first * Group::atoms + slot(n) / 3];
    Real loaded[2][coordinates];  // All the loads go out before the first store.
    MINIAPP_UNROLL
    for (int n = 0; n < coordinates; ++n) {
      loaded[0][n] = step.before[address(n)];
      loaded[1][n] = step.moved[address(n)];
      velocity[n] = step.with_velocities() ? step.velocities[address(n)] : 0;
    }
    MINIAPP_UNROLL
    for (int n = 0; n < coordinates; ++n) {
      before[slot(n)] = loaded[0][n];
      moved[slot(n)] = loaded[1][n];
    }
    team.team_barrier();

    Group group;
    const int own = thread * coordinates;
    solve(
        group, first + thread, [&](int n, int a) { return T(before[own + 3 * n + a]); },
        [&](int n, int a) { return T(moved[own + 3 * n + a]); });
    Real* shifts = before;
    MINIAPP_UNROLL
    for (int k = 0; k < coordinates; ++k) store(group.shift[k / 3][k % 3], shifts + own + k);
    team.team_barrier();

    MINIAPP_UNROLL
    for (int n = 0; n < coordinates; ++n) {
      if (static_cast<int>(slot(n)) >= live * coordinates) break;
      step.moved[address(n)] = moved[slot(n)] + shifts[slot(n)];
      if (step.with_velocities())
        step.velocities[address(n)] = velocity[n] + step.inverse_dt * shifts[slot(n)];
    }
    if (step.with_virial()) {
      Sums<T, virial_components> virial;
      if (thread < live) group.add_virial(virial.value, T(1));
      team.team_reduce(Kokkos::Sum<Sums<T, virial_components>>(virial));
      if (thread == 0) step.store_virial(team.league_rank(), virial);
    }
  }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    if constexpr (on_host) {
      run_on_host(team.league_rank());
    } else {
      run_on_device(team);
    }
  }
};

template <Shape Kind, class Real>
class SmallGroupSolver final : public Solver<Real> {
  using Kernel = SmallGroupKernel<Kind, Real>;
  using Group = typename Kernel::Group;
  static constexpr int most_per_team = 128;

 public:
  SmallGroupSolver(const Context& context, const Graph& graph, const std::vector<int>& groups)
      : m_space(context.space),
        m_count(std::ssize(groups)),
        m_per_team(context.launch->get("constraints.groups_per_team", on_host ? most_per_team : 64, 32,
                                       most_per_team, 32)),
        m_padded(round_up(m_count, m_per_team)) {
    const Topology& topology = graph.topology();
    auto atoms = large_vector<int>(m_padded * Group::atoms);
    auto inverse_masses = large_vector<Real>(m_padded * Group::atoms);
    auto lengths = large_vector<Real>(m_padded * Group::bonds);
    const auto describe = [&](std::int64_t g) {
      // The padding repeats the last group, and its results are dropped.
      const auto group = graph.groups()[groups[std::min(g, m_count - 1)]];
      int* own = &atoms[g * Group::atoms];
      own[0] = central_atom(graph, group);
      const auto spokes = graph.constraints_of(own[0]);
      for (int n = 1; n < Group::atoms; ++n) own[n] = graph.other_atom(spokes[n - 1], own[0]);
      for (int n = 0; n < Group::atoms; ++n) {
        inverse_masses[n * m_padded + g] = static_cast<Real>(1 / topology.masses[own[n]]);
      }
      for (const int c : group) {
        // A triangle's third side comes last.
        const auto bond = std::ranges::find(spokes, c) - spokes.begin();
        lengths[bond * m_padded + g] = static_cast<Real>(topology.constraints[c].length);
      }
    };
    for_ranges(m_padded, [&](Range some) {
      for (auto g = some.begin; g < some.end; ++g) describe(g);
    });
    m_atoms = upload(m_space, "miniapp::constraints::atoms", atoms);
    m_inverse_masses = upload(m_space, "miniapp::constraints::inverse_masses", inverse_masses);
    m_lengths = upload(m_space, "miniapp::constraints::lengths", lengths);
  }

  std::int64_t virial_rows() const override { return m_padded / m_per_team; }

  void apply(const Step<Real>& step) override {
    const std::size_t scratch = on_host ? 0 : scratch_bytes<Real>(2 * Kernel::coordinates * m_per_team);
    Kokkos::parallel_for("miniapp::constraints::small_groups",
                         backend::bounded_teams<most_per_team>(m_space, virial_rows(), m_per_team)
                             .set_scratch_size(0, Kokkos::PerTeam(scratch)),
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

std::optional<Shape> small_shape(const Graph& graph, std::span<const int> group) {
  constexpr std::size_t most_bonds = 3;
  if (group.size() > most_bonds) return std::nullopt;
  const int centre = central_atom(graph, group);
  const auto spokes = graph.constraints_of(centre);
  if (spokes.size() == group.size()) return static_cast<Shape>(group.size() - 1);
  if (graph.bonded(graph.other_atom(spokes[0], centre), graph.other_atom(spokes[1], centre)))
    return Shape::triangle;
  return std::nullopt;
}

template <class Real>
std::unique_ptr<Solver<Real>> make_small_group_solver(const Context& context, const Graph& graph, Shape shape,
                                                      const std::vector<int>& groups) {
  switch (shape) {
    case Shape::one_bond:
      return std::make_unique<SmallGroupSolver<Shape::one_bond, Real>>(context, graph, groups);
    case Shape::two_bonds:
      return std::make_unique<SmallGroupSolver<Shape::two_bonds, Real>>(context, graph, groups);
    case Shape::three_bonds:
      return std::make_unique<SmallGroupSolver<Shape::three_bonds, Real>>(context, graph, groups);
    default: return std::make_unique<SmallGroupSolver<Shape::triangle, Real>>(context, graph, groups);
  }
}

template std::unique_ptr<Solver<float>> make_small_group_solver(const Context&, const Graph&, Shape,
                                                                const std::vector<int>&);
template std::unique_ptr<Solver<double>> make_small_group_solver(const Context&, const Graph&, Shape,
                                                                 const std::vector<int>&);

}  // namespace miniapp::constraints
