// The plan sorts the coupled groups by size, and hands each kind to its solver.

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "kernels/constraints/detail/slot_solver.hpp"
#include "kernels/constraints/portable/small_groups.hpp"
#include "miniapp/reduction.hpp"

namespace miniapp {

using namespace constraints;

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
  std::vector<std::unique_ptr<Solver<Real>>> solvers = {};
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
  const Graph graph(topology);
  const bool tuned = state.variant != Variant::parent;
  const int team_limit =
      tuned ? context.launch->get("constraints.largest_team_group", 4096, 1, 1 << 20) : parent_block;

  std::array<std::vector<int>, shape_count> small;
  std::vector<int> packed;    // Several of these share a team.
  std::vector<int> alone;     // Each of these has a team.
  std::vector<int> spanning;  // Each of these has several teams.
  // A rank owns the groups that begin within its share of the constraints, which are counted group by group.
  const auto& firsts = graph.groups().first;
  const Range share = context.communicator.share(firsts.back());
  const Range owned{std::ranges::lower_bound(firsts, share.begin) - firsts.begin(),
                    std::ranges::lower_bound(firsts, share.end) - firsts.begin()};
  for (auto g = static_cast<int>(owned.begin); g < owned.end; ++g) {
    const auto group = graph.groups()[g];
    const auto size = std::ssize(group);
    if (const auto shape = tuned ? small_shape(graph, group) : std::nullopt) {
      small[static_cast<int>(*shape)].push_back(g);
    } else if (size > team_limit) {
      spanning.push_back(g);
    } else {
      (size > parent_block ? alone : packed).push_back(g);
    }
  }

  std::vector<std::unique_ptr<Solver<Real>>> solvers;
  for (int shape = 0; shape < shape_count; ++shape) {
    if (small[shape].empty()) continue;
    solvers.push_back(make_small_group_solver<Real>(context, graph, static_cast<Shape>(shape), small[shape]));
  }
  for (const auto* groups : {&packed, &alone, &spanning}) {
    if (groups->empty()) continue;
    solvers.push_back(make_coupled_solver<Real>(context, graph, *groups, state.settings, state.variant,
                                                groups == &spanning ? Sync::launch : Sync::team));
  }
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
