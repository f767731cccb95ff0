// GROMACS's GPU LINCS is one kernel, with a thread for each constraint and 256 in a block. The matrix lies in
// global memory, and atomic adds move the atoms. At order 4 with one iteration, there are 11 barriers.

#include "backends/launch_bounds.hpp"
#include "backends/unroll.hpp"
#include "kernels/constraints/detail/slot_solver.hpp"

namespace miniapp::constraints {

namespace {

template <class Real, bool WithVelocities, bool WithVirial>
struct ParentKernel {
  Step<Real> step;
  SlotTables<Real> slots;
  const int* counts;
  // Entry n of slot t is at n * slots.size + t.
  const Link* links;
  const Real* mass_factors;
  Real* matrix;

  /// A thread keeps this in its registers.
  struct Bond {
    std::array<int, 2> pair;
    int neighbours;
    Real length, w[2], s, r[3], first_term, solution, multiplier;
  };

  KOKKOS_FORCEINLINE_FUNCTION static void move(const Bond& bond, Real multiplier, Real* vectors) {
    for (int end = 0; end < 2; ++end) {
      Real* const vector = vectors + 3 * std::int64_t{bond.pair[end]};
      const Real along = (end == 0 ? -multiplier : multiplier) * bond.w[end];
      for (int a = 0; a < 3; ++a) {
        if constexpr (on_host) {  // The team has only one thread.
          vector[a] += along * bond.r[a];
        } else {
          Kokkos::atomic_add(vector + a, along * bond.r[a]);
        }
      }
    }
  }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int first = slots.first_of_block[team.league_rank()],
              count = slots.first_of_block[team.league_rank() + 1] - first;
    Real* const shared = take_scratch<Real>(team, 3 * parent_block);  // It holds r, and then two terms.
    Bond bonds[on_host ? parent_block : 1];
    const auto each = [&](const auto& body) {
      for (int t = 0; on_host && t < count; ++t) body(bonds[t], t);
      if (!on_host && team.team_rank() < count) body(bonds[0], team.team_rank());
    };

    each([&](Bond& bond, int t) {
      bond.pair = slots.pairs[first + t];
      bond.length = slots.lengths[first + t];
      bond.neighbours = counts[first + t];
      for (int end = 0; end < 2; ++end) bond.w[end] = slots.inverse_masses[bond.pair[end]];
      bond.s = inverse_sqrt(bond.w[0] + bond.w[1]);
      bond.multiplier = 0;
      Real moved[3];
      bond.first_term = bond.s * step.start(bond.pair, 1, bond.length, bond.r, moved);
      for (int a = 0; a < 3; ++a) shared[3 * t + a] = bond.r[a];
    });
    team.team_barrier();
    each([&](const Bond& bond, int t) {
      MINIAPP_NO_UNROLL
      for (int n = 0; n < bond.neighbours; ++n) {
        const std::int64_t at = n * slots.size + first + t;
        const Real* const other = shared + 3 * links[at].slot();
        matrix[at] = mass_factors[at] * (bond.r[0] * other[0] + bond.r[1] * other[1] + bond.r[2] * other[2]);
      }
    });
    team.team_barrier();

    const int order = step.settings.expansion_order;
    const auto solve_and_move = [&](bool first_solve) {
      each([&](Bond& bond, int t) { shared[t] = bond.solution = bond.first_term; });
      for (int number = 0; number < slots.terms(step.settings); ++number) {
        team.team_barrier();
        const Real* const last = shared + number % 2 * parent_block;
        each([&](Bond& bond, int t) {
          Real term = 0;
          MINIAPP_NO_UNROLL
          for (int n = 0; n < bond.neighbours; ++n) {
            const std::int64_t at = n * slots.size + first + t;
            const Link link = links[at];
            const Real product = matrix[at] * last[link.slot()];
            term += number < order || link.closes_triangle() ? product : 0;
          }
          shared[(number + 1) % 2 * parent_block + t] = term;
          bond.solution += term;
          if (first_solve && number == order - 1) slots.growth[first + t] = growth_of(bond.first_term, term);
        });
      }
      if (order == 0) team.team_barrier();
      each([&](Bond& bond, int) {
        bond.multiplier += bond.s * bond.solution;
        move(bond, bond.s * bond.solution, step.moved.data());
      });
    };
    solve_and_move(true);
    for (int iteration = 0; iteration < step.corrections(); ++iteration) {
      team.team_barrier();
      each([&](Bond& bond, int) {
        Real moved[3];
        step.moved_bond(bond.pair, moved);
        bond.first_term = bond.s * step.shortfall(bond.pair, bond.length, moved);
      });
      if (step.settings.iterations > 0) solve_and_move(false);
    }

    if constexpr (WithVelocities)
      each([&](const Bond& bond, int) {
        move(bond, step.inverse_dt * bond.multiplier, step.velocities.data());
      });
    if constexpr (WithVirial) {
      Virial<Real> sums;
      each([&](const Bond& bond, int) { add_to_virial(sums.value, bond.length * bond.multiplier, bond.r); });
      step.store_virial(team, sums);
    }
  }
};

template <class Real>
class ParentSolver final : public SlotSolver<Real> {
 public:
  ParentSolver(const ExecutionSpace& given_space, const Topology& topology, const Slots& slots)
      : SlotSolver<Real>(given_space, topology, slots),
        m_links(this->keep("links", slots.links)),
        m_matrix(allocate<Real*>(given_space, "miniapp::constraints::matrix", slots.links.size())) {
    const auto s_of = [&](std::int64_t slot) {
      return 1 /
             std::sqrt(1 / topology.masses[slots.pairs[slot][0]] + 1 / topology.masses[slots.pairs[slot][1]]);
    };
    std::vector<int> counts(slots.size());
    std::vector<Real> mass_factors(slots.links.size());
    for (int block = 0; block < this->blocks(); ++block) {
      const int first = slots.first_of_block[block];
      for (int slot = first; slot < slots.first_of_block[block + 1]; ++slot) {
        counts[slot] = slots.counts[slot].all;
        for (std::int64_t n = 0, at = slot; n < counts[slot]; ++n, at += slots.size()) {
          const int end = n < slots.counts[slot].at_first ? 0 : 1;
          const Link link = slots.links[at];
          mass_factors[at] =
              static_cast<Real>(coupling_sign(end, link.end()) * s_of(slot) * s_of(first + link.slot()) /
                                topology.masses[slots.pairs[slot][end]]);
        }
      }
    }
    m_counts = this->keep("counts", counts);
    m_mass_factors = this->keep("mass_factors", mass_factors);
  }

  std::int64_t virial_rows() const override { return this->blocks(); }

  void apply(const Step<Real>& step) override {
    if (step.with_velocities())
      return step.with_virial() ? launch<true, true>(step) : launch<true, false>(step);
    step.with_virial() ? launch<false, true>(step) : launch<false, false>(step);
  }

 private:
  template <bool WithVelocities, bool WithVirial>
  void launch(const Step<Real>& step) const {
    Kokkos::parallel_for("miniapp::constraints::parent",
                         backend::bounded_teams<parent_block>(this->space, this->blocks(), parent_block)
                             .set_scratch_size(0, Kokkos::PerTeam(scratch_bytes<Real>(3 * parent_block))),
                         ParentKernel<Real, WithVelocities, WithVirial>{step, this->tables, m_counts, m_links,
                                                                        m_mass_factors, m_matrix.data()});
  }

  const int* m_counts = nullptr;
  const Link* m_links;
  const Real* m_mass_factors = nullptr;
  View<Real*> m_matrix;
};

}  // namespace

template <class Real>
std::unique_ptr<Solver<Real>> make_parent_solver(const Context& context, const Graph& graph,
                                                 const std::vector<int>& groups) {
  return std::make_unique<ParentSolver<Real>>(context.space, graph.topology(),
                                              Slots(graph, groups, parent_block));
}

template std::unique_ptr<Solver<float>> make_parent_solver(const Context&, const Graph&,
                                                           const std::vector<int>&);
template std::unique_ptr<Solver<double>> make_parent_solver(const Context&, const Graph&,
                                                            const std::vector<int>&);

}  // namespace miniapp::constraints
