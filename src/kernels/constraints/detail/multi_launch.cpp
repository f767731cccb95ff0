#include "kernels/constraints/detail/slot_solver.hpp"

#include "backends/sub_group.hpp"
#include "kernels/constraints/detail/coupled_kernel.hpp"

namespace miniapp::constraints {

namespace {

/// A schedule lists the phases of one call. A projection of velocities stops after the first move.
struct Schedule {
  Schedule(LincsSettings settings, bool triangles) {
    const int order = settings.expansion_order;
    const auto solve = [&](bool first) {
      for (int n = 0; n < (triangles ? 2 * order : order); ++n) {
        phases.push_back({n < order ? Phase::term : Phase::triangle_term, static_cast<std::uint8_t>(n % 2),
                          first && n == order - 1});
      }
      phases.push_back({Phase::move});
    };
    phases = {{Phase::start}, {Phase::couple}};
    solve(true);
    projection_length = static_cast<int>(phases.size());
    // Without iterations, the correction still runs for its test of the bonds' angles.
    if (settings.iterations == 0) phases.push_back({Phase::correct});
    for (int iteration = 0; iteration < settings.iterations; ++iteration) {
      phases.push_back({Phase::correct});
      solve(false);
    }
    phases.push_back({Phase::finish});
  }

  std::vector<Phase> phases;
  int projection_length = 0;
};

/// The kernel logs each group whose last term outgrew its first.
template <class Real>
struct FindDivergence {
  const int* first_of_group;
  const std::array<int, 2>* pairs;
  Real* growth;
  FaultLog faults;

  KOKKOS_FUNCTION void operator()(std::int64_t group) const {
    const int first = first_of_group[group];
    double sum = 0;
    for (int slot = first; slot < first_of_group[group + 1]; ++slot) {
      sum += growth[slot];
      growth[slot] = 0;
    }
    if (!(sum <= 0)) faults.record(LincsFault::Cause::diverged, pairs[first][0], pairs[first][1]);
  }
};

template <class Real, bool PerAtom>
class CoupledSolver final : public Solver<Real> {
  using Kernel = CoupledKernel<Real, PerAtom>;
  static constexpr int most_threads = 512;
  static constexpr int teams_per_multiprocessor = 2;
  using Policy =
      Kokkos::TeamPolicy<ExecutionSpace, Kokkos::LaunchBounds<most_threads, teams_per_multiprocessor>>;

 public:
  CoupledSolver(const Context& context, const Graph& graph, const std::vector<int>& groups,
                LincsSettings settings, Sync sync)
      : m_space(context.space), m_sync(sync) {
    const Slots slots(graph, groups, parent_block, sync == Sync::launch, PerAtom);
    const Schedule schedule(settings, slots.has_triangles);
    m_projection_length = schedule.projection_length;
    keep(m_phases, "phases", schedule.phases);
    keep(m_blocks, "blocks", slots.blocks);
    keep(m_first_of_group, "first_of_group", slots.first_of_group);
    keep(m_pairs, "pairs", slots.pairs);
    keep(m_lengths, "lengths", slots.lengths);
    keep(m_reduced, "reduced", slots.reduced);
    keep(m_counts, "counts", slots.counts);
    keep(m_neighbours, "neighbours", slots.neighbours);
    keep(m_mass_factors, "mass_factors", slots.mass_factors);
    if constexpr (PerAtom) {
      keep(m_atoms, "atoms", slots.atoms);
      keep(m_inverse_masses, "inverse_masses", slots.inverse_masses);
      keep(m_first_end, "first_end", slots.ends.first);
      keep(m_ends, "ends", slots.ends.items);
      // A team makes as few rounds over the widest block as its size allows, and all are equally full.
      const int limit = context.launch->get("constraints.team_size", most_threads, 32, most_threads, 32);
      const int per_round = divide_up(slots.widest_block, divide_up(slots.widest_block, limit));
      m_threads = std::min(round_up(per_round, backend::sub_group_size), limit);
    } else {
      std::vector<double> inverse_masses = graph.topology().masses;
      for (double& mass : inverse_masses) mass = 1 / mass;
      keep(m_inverse_masses, "inverse_masses", inverse_masses);
    }

    m_matrix = allocate<Real*>(m_space, "miniapp::constraints::matrix", slots.neighbours.size());
    m_growth = zeros<Real*>(m_space, "miniapp::constraints::growth", slots.pairs.size());
    if (sync == Sync::team &&
        scratch_for(slots.widest_block) <= static_cast<std::size_t>(Policy::scratch_size_max(0))) {
      m_scratch_slots = slots.widest_block;
    } else {
      m_spill =
          allocate<Real*>(m_space, "miniapp::constraints::work", Kernel::array_count * slots.pairs.size());
    }
  }

  std::int64_t virial_rows() const override { return m_blocks.extent_int(0); }

  void apply(const Step<Real>& step) override {
    const int count = step.projecting ? m_projection_length : m_phases.extent_int(0);
    if (m_sync == Sync::team) return launch("miniapp::constraints::coupled", step, 0, count);
    for (int p = 0; p < count; ++p) launch("miniapp::constraints::coupled_multi_launch", step, p, 1);
  }

  void find_faults(const FaultLog& faults) override {
    Kokkos::parallel_for(
        "miniapp::constraints::find_divergence", RangePolicy(m_space, 0, m_first_of_group.size() - 1),
        FindDivergence<Real>{m_first_of_group.data(), m_pairs.data(), m_growth.data(), faults});
  }

 private:
  static std::size_t scratch_for(int slots) { return scratch_bytes<Real>(Kernel::array_count * slots); }

  template <class T, class From>
  void keep(View<T*>& view, const std::string& name, const std::vector<From>& values) {
    if constexpr (std::is_same_v<T, From>) {
      view = upload(m_space, "miniapp::constraints::" + name, values);
    } else {
      keep(view, name, converted<T>(values));
    }
  }

  void launch(const std::string& label, const Step<Real>& step, int first_phase, int phase_count) {
    Policy policy(m_space, m_blocks.extent_int(0), on_host ? 1 : m_threads);
    Kokkos::parallel_for(label, policy.set_scratch_size(0, Kokkos::PerTeam(scratch_for(m_scratch_slots))),
                         Kernel{.step = step,
                                .phases = m_phases.data() + first_phase,
                                .phase_count = phase_count,
                                .owns_atoms = m_sync == Sync::team,
                                .scratch_slots = m_scratch_slots,
                                .slots = m_pairs.extent_int(0),
                                .spill = m_spill.data(),
                                .matrix = m_matrix.data(),
                                .growth = m_growth.data(),
                                .blocks = m_blocks.data(),
                                .pairs = m_pairs.data(),
                                .lengths = m_lengths.data(),
                                .reduced = m_reduced.data(),
                                .counts = m_counts.data(),
                                .neighbours = m_neighbours.data(),
                                .mass_factors = m_mass_factors.data(),
                                .atoms = m_atoms.data(),
                                .inverse_masses = m_inverse_masses.data(),
                                .first_end = m_first_end.data(),
                                .ends = m_ends.data()});
  }

  ExecutionSpace m_space;
  Sync m_sync;
  int m_threads = parent_block;
  int m_scratch_slots = 0;
  int m_projection_length = 0;
  View<Phase*> m_phases;
  View<Block*> m_blocks;
  View<std::array<int, 2>*> m_pairs, m_counts;
  View<int*> m_first_of_group, m_neighbours, m_atoms, m_first_end, m_ends;
  View<Real*> m_lengths, m_reduced, m_mass_factors, m_inverse_masses, m_matrix, m_growth, m_spill;
};

}  // namespace

template <class Real>
std::unique_ptr<Solver<Real>> make_coupled_solver(const Context& context, const Graph& graph,
                                                  const std::vector<int>& groups, LincsSettings settings,
                                                  Variant variant, Sync sync) {
  if (variant == Variant::parent)
    return std::make_unique<CoupledSolver<Real, false>>(context, graph, groups, settings, sync);
  return std::make_unique<CoupledSolver<Real, true>>(context, graph, groups, settings, sync);
}

template std::unique_ptr<Solver<float>> make_coupled_solver(const Context&, const Graph&,
                                                            const std::vector<int>&, LincsSettings, Variant,
                                                            Sync);
template std::unique_ptr<Solver<double>> make_coupled_solver(const Context&, const Graph&,
                                                             const std::vector<int>&, LincsSettings, Variant,
                                                             Sync);

}  // namespace miniapp::constraints
