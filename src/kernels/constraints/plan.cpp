// The plan sorts the coupled groups by size, and hands each kind to its solver.

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "kernels/constraints/portable/small_groups.hpp"
#include "kernels/constraints/portable/team_groups.hpp"
#include "miniapp/reduction.hpp"

namespace miniapp {

using namespace constraints;

namespace {

/// A rank owns the groups that begin within its share of the constraints, which are counted group by group.
auto own_groups(const Context& context, const Graph& graph) {
  const auto& firsts = graph.groups().first;
  const Range share = context.communicator.share(firsts.back());
  const auto group_from = [&](std::int64_t constraint) {
    return static_cast<int>(std::ranges::lower_bound(firsts, constraint) - firsts.begin());
  };
  return std::pair{group_from(share.begin), group_from(share.end)};
}

/// Groups of up to `most_shared` constraints share teams, and those of up to `most_alone` have one each.
template <class Real>
void add_slot_solvers(const Context& context, const Graph& graph, bool tuned, int most_shared, int most_alone,
                      Solvers<Real>& solvers) {
  std::vector<int> shared, alone, spanning;
  for (auto [g, end] = own_groups(context, graph); g < end; ++g) {
    const auto group = graph.groups()[g];
    const bool fits = std::ssize(group) <= most_alone && (!tuned || has_few_bonds_per_atom(graph, group));
    (!fits ? spanning : (std::ssize(group) > most_shared ? alone : shared)).push_back(g);
  }
  for (const auto* groups : {&shared, &alone}) {
    if (!groups->empty())
      solvers.push_back((tuned ? make_team_solver<Real> : make_parent_solver<Real>)(context, graph, *groups));
  }
  if (!spanning.empty()) solvers.push_back(make_multi_launch_solver<Real>(context, graph, spanning));
}

template <class Real>
Solvers<Real> make_solvers(const Context& context, const Topology& topology, Variant variant) {
  Solvers<Real> solvers;
  if (variant == Variant::parent) {
    add_slot_solvers(context, Graph(topology), false, parent_block, parent_block, solvers);
    return solvers;
  }
  const int largest = context.launch->get("constraints.largest_team_group", 4096, 1, 1 << 20);
  const SmallGroups small(context, topology);
  add_small_group_solvers(context, small, solvers);
  if (!small.are_all()) {
    add_slot_solvers(context, Graph(topology, small.members()), true, usual_team_slots,
                     std::min(largest, team_capacity(context)), solvers);
  }
  return solvers;
}

}  // namespace

std::string LincsFault::message() const {
  const std::string pair = text("atoms ", atoms[0], " and ", atoms[1], " (numbered from 0)");
  if (cause == Cause::turned) {
    return "the bond between " + pair + " turned more than 30 degrees in one step, or is not finite";
  }
  return "the LINCS series diverges, or is not finite, in the group of constraints that holds " + pair;
}

template <class Real>
struct Lincs<Real>::State {
  Context context;
  LincsSettings settings;
  Variant variant;
  Reduction reduction;
  View<std::uint64_t*> faults;
  std::size_t atoms = 0;
  Solvers<Real> solvers = {};
  View<double**> virial_rows = {};

  void check_size(const ConstVectors& vectors, const char* name) const {
    require(vectors.extent(0) == atoms, name, " has ", vectors.extent(0), " rows for ", atoms, " atoms");
  }

  void run(Step<Real> step) {
    for (const auto& solver : solvers) {
      solver->apply(step);
      if (step.with_virial()) {
        step.virial_rows = Kokkos::subview(
            step.virial_rows,
            std::pair<std::size_t, std::size_t>(solver->virial_rows(), step.virial_rows.extent(0)),
            Kokkos::ALL);
      }
    }
  }
};

template <class Real>
Lincs<Real>::Lincs(const Context& context, const Topology& topology, LincsSettings settings,
                   Variant variant) {
  constexpr int largest_setting = 1000;
  require(settings.expansion_order >= 0 && settings.expansion_order <= largest_setting, "expansion_order is ",
          settings.expansion_order, ", but must be 0 to ", largest_setting);
  require(settings.iterations >= 0 && settings.iterations <= largest_setting, "iterations is ",
          settings.iterations, ", but must be 0 to ", largest_setting);
  const Variant used = nearest_variant(variant, false);
  const auto faults =
      upload(context.space, "miniapp::constraints::faults", std::vector(FaultLog::causes, FaultLog::none));
  m_state = std::make_shared<State>(State{
      context, settings, used, Reduction(context, used == Variant::parent ? used : Variant::best), faults});
  set(topology);
}

template <class Real>
Variant Lincs<Real>::variant() const {
  return m_state->variant;
}

template <class Real>
void Lincs<Real>::set(const Topology& topology) {
  const Kokkos::Profiling::ScopedRegion region("miniapp::constraints::set");
  State& state = *m_state;
  const Context& context = state.context;
  Solvers<Real> solvers = make_solvers<Real>(context, topology, state.variant);
  std::int64_t rows = 0;
  for (const auto& solver : solvers) rows += solver->virial_rows();
  state.virial_rows = zeros<double**>(context.space, "miniapp::constraints::virial_rows", rows, virial_row);
  state.solvers = std::move(solvers);
  state.atoms = topology.masses.size();
}

template <class Real>
void Lincs<Real>::apply(const Cell& box, const ConstVectors& before, const Vectors& x, double dt,
                        const Vectors& v, const View<double*>& virial) {
  const Kokkos::Profiling::ScopedRegion region("miniapp::constraints::apply");
  State& state = *m_state;
  const bool with_virial = virial.size() > 0;
  validate_box(box);
  state.check_size(before, "before");
  state.check_size(x, "x");
  if (v.size() > 0) state.check_size(v, "v");
  require(state.atoms == 0 || before.data() != x.data(), "before and x must be different arrays");
  require(!with_virial || virial.size() == virial_components, "the virial has 6 components, not ",
          virial.size());
  require(dt > 0 && std::isfinite(dt), "dt is ", dt, ", not positive");

  state.run({Box<Real>(box),
             state.settings,
             false,
             flat(before),
             flat(x),
             flat(v),
             static_cast<Real>(1 / dt),
             with_virial ? state.virial_rows : View<double**>(),
             {state.faults}});
  if (with_virial) state.reduction.template column_sum<double>(state.virial_rows, virial);
}

template <class Real>
void Lincs<Real>::project_velocities(const Cell& box, const ConstVectors& x, const Vectors& v) {
  const Kokkos::Profiling::ScopedRegion region("miniapp::constraints::project_velocities");
  State& state = *m_state;
  validate_box(box);
  state.check_size(x, "x");
  state.check_size(v, "v");
  state.run({Box<Real>(box), state.settings, true, flat(x), flat(v), {}, 0, {}, {state.faults}});
}

template <class Real>
std::optional<LincsFault> Lincs<Real>::take_fault() {
  State& state = *m_state;
  for (const auto& solver : state.solvers) solver->find_faults({state.faults});
  const auto first = download(state.context.space, state.faults);
  Kokkos::deep_copy(state.context.space, state.faults, FaultLog::none);
  // Divergence throws bonds about, so it is the better explanation when both are logged.
  for (const auto cause : {LincsFault::Cause::diverged, LincsFault::Cause::turned}) {
    const std::uint64_t pair = first[static_cast<int>(cause)];
    if (pair != FaultLog::none) {
      return LincsFault{
          cause,
          {static_cast<int>(pair >> FaultLog::atom_bits), static_cast<int>(pair & FaultLog::atom_mask)}};
    }
  }
  return std::nullopt;
}

template class Lincs<float>;
template class Lincs<double>;

}  // namespace miniapp
