// A group that no team can hold has a launch for each phase of LINCS, and keeps everything in device memory.
// As in GroupInRegisters, u = s r, and multipliers are kept without their factor s.

#include "kernels/constraints/detail/slot_solver.hpp"

namespace miniapp::constraints {

namespace {

template <class Real>
struct Phases {
  enum Array { u_x, u_y, u_z, first_term, even_term, odd_term, sum, total, array_count };

  Step<Real> step;
  SlotTables<Real> slots;
  const LinkCounts* counts;
  const Link* links;
  Real* matrix;
  Real* arrays;

  KOKKOS_FORCEINLINE_FUNCTION Real& at(int array, std::int64_t slot) const {
    return arrays[array * slots.size + slot];
  }
  KOKKOS_FORCEINLINE_FUNCTION Real w(int slot, int end) const {
    return slots.inverse_masses[slots.pairs[slot][end]];
  }
  KOKKOS_FORCEINLINE_FUNCTION Real s(int slot) const { return inverse_sqrt(w(slot, 0) + w(slot, 1)); }

  KOKKOS_FUNCTION void start(int slot) const {
    Real u[3], bond[3];
    at(even_term, slot) = at(sum, slot) = at(first_term, slot) =
        step.start(slots.pairs[slot], s(slot), slots.lengths[slot], u, bond);
    at(total, slot) = 0;
    for (int a = 0; a < 3; ++a) at(u_x + a, slot) = u[a];
  }

  KOKKOS_FUNCTION void couple(int slot) const {
    for (std::int64_t n = 0, entry = slot; n < counts[slot].all; ++n, entry += slots.size) {
      const int end = n < counts[slot].at_first ? 0 : 1;
      Real product = 0;
      for (int a = 0; a < 3; ++a) product += at(u_x + a, slot) * at(u_x + a, links[entry].slot());
      matrix[entry] = coupling_sign(end, links[entry].end()) * w(slot, end) * product;
    }
  }

  KOKKOS_FUNCTION void add_term(int slot, int number, bool first_solve) const {
    const int order = step.settings.expansion_order;
    Real term = 0;
    for (std::int64_t n = 0, entry = slot; n < counts[slot].all; ++n, entry += slots.size) {
      if (number < order || links[entry].closes_triangle())
        term += matrix[entry] * at(even_term + number % 2, links[entry].slot());
    }
    at(odd_term - number % 2, slot) = term;
    at(sum, slot) += term;
    if (first_solve && number == order - 1) slots.growth[slot] = growth_of(at(first_term, slot), term);
  }

  /// An atom is moved by the first of its constraints, for them all, so that the sums have a fixed order.
  KOKKOS_FUNCTION void move(int slot, Array multipliers, Real scale, Real* vectors) const {
    if (multipliers == sum) at(total, slot) += at(sum, slot);
    for (int end = 0; end < 2; ++end) {
      Real shift[3] = {};
      const auto pull = [&](int bond, int end_of_bond) {
        const Real along = end_of_bond == 0 ? -at(multipliers, bond) : at(multipliers, bond);
        for (int a = 0; a < 3; ++a) shift[a] += along * at(u_x + a, bond);
      };
      pull(slot, end);
      bool first = true;
      const auto [at_first, all] = counts[slot];
      for (int n = end == 0 ? 0 : at_first; first && n < (end == 0 ? at_first : all); ++n) {
        const Link link = links[n * slots.size + slot];
        first = link.slot() > slot;
        pull(link.slot(), link.end());
      }
      Real* const vector = vectors + 3 * std::int64_t{slots.pairs[slot][end]};
      for (int a = 0; first && a < 3; ++a) vector[a] += scale * w(slot, end) * shift[a];
    }
  }

  KOKKOS_FUNCTION void correct(int slot) const {
    Real bond[3];
    step.moved_bond(slots.pairs[slot], bond);
    at(even_term, slot) = at(sum, slot) =
        s(slot) * step.shortfall(slots.pairs[slot], slots.lengths[slot], bond);
  }

  KOKKOS_FUNCTION void sum_virial(const Team& team) const {
    const std::int64_t first = std::int64_t{team.league_rank()} * parent_block;
    Virial<Real> sums;
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, first, Kokkos::min(first + parent_block, slots.size)),
                         [&](int slot) {
                           const Real u[3] = {at(u_x, slot), at(u_y, slot), at(u_z, slot)};
                           add_to_virial(sums.value, slots.lengths[slot] * at(total, slot) / s(slot), u);
                         });
    step.store_virial(team, sums);
  }
};

template <class Real>
void run(const ExecutionSpace& space, const Phases<Real> phases) {
  const std::string label = "miniapp::constraints::coupled_multi_launch";
  const RangePolicy slots(space, 0, phases.slots.size);
  const Step<Real>& step = phases.step;
  Kokkos::parallel_for(label, slots, KOKKOS_LAMBDA(int slot) { phases.start(slot); });
  Kokkos::parallel_for(label, slots, KOKKOS_LAMBDA(int slot) { phases.couple(slot); });
  for (int solve = 0; solve <= step.corrections(); ++solve) {
    if (solve > 0) Kokkos::parallel_for(label, slots, KOKKOS_LAMBDA(int slot) { phases.correct(slot); });
    if (solve > step.settings.iterations) break;
    for (int number = 0; number < phases.slots.terms(step.settings); ++number)
      Kokkos::parallel_for(
          label, slots, KOKKOS_LAMBDA(int slot) { phases.add_term(slot, number, solve == 0); });
    Kokkos::parallel_for(
        label, slots,
        KOKKOS_LAMBDA(int slot) { phases.move(slot, Phases<Real>::sum, 1, phases.step.moved.data()); });
  }
  if (step.with_velocities()) {
    Kokkos::parallel_for(
        label, slots, KOKKOS_LAMBDA(int slot) {
          phases.move(slot, Phases<Real>::total, phases.step.inverse_dt, phases.step.velocities.data());
        });
  }
  if (step.with_virial()) {
    Kokkos::parallel_for(
        label, teams(space, divide_up(phases.slots.size, parent_block), parent_block),
        KOKKOS_LAMBDA(const Team& team) { phases.sum_virial(team); });
  }
}

template <class Real>
class MultiLaunchSolver final : public SlotSolver<Real> {
 public:
  MultiLaunchSolver(const ExecutionSpace& given_space, const Topology& topology, const Slots& slots)
      : SlotSolver<Real>(given_space, topology, slots),
        m_counts(this->keep("counts", slots.counts)),
        m_links(this->keep("links", slots.links)),
        m_matrix(allocate<Real*>(given_space, "miniapp::constraints::matrix", slots.links.size())),
        m_arrays(allocate<Real*>(given_space, "miniapp::constraints::work",
                                 Phases<Real>::array_count * slots.size())) {}

  std::int64_t virial_rows() const override { return divide_up(this->tables.size, parent_block); }

  void apply(const Step<Real>& step) override {
    run<Real>(this->space, {step, this->tables, m_counts, m_links, m_matrix.data(), m_arrays.data()});
  }

 private:
  const LinkCounts* m_counts;
  const Link* m_links;
  View<Real*> m_matrix, m_arrays;
};

}  // namespace

template <class Real>
std::unique_ptr<Solver<Real>> make_multi_launch_solver(const Context& context, const Graph& graph,
                                                       const std::vector<int>& groups) {
  return std::make_unique<MultiLaunchSolver<Real>>(context.space, graph.topology(),
                                                   Slots(graph, groups, std::numeric_limits<int>::max()));
}

template std::unique_ptr<Solver<float>> make_multi_launch_solver(const Context&, const Graph&,
                                                                 const std::vector<int>&);
template std::unique_ptr<Solver<double>> make_multi_launch_solver(const Context&, const Graph&,
                                                                  const std::vector<int>&);

}  // namespace miniapp::constraints
