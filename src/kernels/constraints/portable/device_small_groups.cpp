// On a GPU each small group has a thread, and each atom is read once and written once. Stars of every size
// share a launch, in the order of their atoms, so that no cache line is fetched twice.

#include "backends/launch_bounds.hpp"
#include "kernels/constraints/portable/group_in_registers.hpp"

namespace miniapp::constraints {

namespace {

/// A team has a row of each table, in which its groups' atoms and bonds lie end to end.
template <class Real>
struct TeamTables {
  static constexpr int no_atom = -1;
  Unmanaged<int**> atoms;
  Unmanaged<Real**> inverse_masses, lengths;
  Unmanaged<std::uint16_t**> starts;  ///< They count atoms, and an extra one ends the last group.
  /// A team with three atoms a thread that count up from this one, as in water, does not read `atoms`.
  Unmanaged<int*> first_in_order;
};

/// The kernel takes either stars or triangles. No team has more than `Fill` atoms for each thread.
template <class Real, bool Triangles, int Fill>
struct SmallGroupKernel {
  static constexpr int coordinates = 3 * Fill, most_atoms = Triangles ? 3 : 4;

  Step<Real> step;
  TeamTables<Real> tables;

  /// The team moves its atoms through scratch memory a coordinate per thread, so that neighbouring threads
  /// touch neighbouring addresses wherever the atoms are in order.
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int thread = team.team_rank(), threads = team.team_size(), row = team.league_rank();
    Real* const before = take_scratch<Real>(team, 2 * coordinates * threads);
    Real* const moved = before + coordinates * threads;
    const auto slot = [&](int n) { return static_cast<unsigned>(backend::afresh(thread) + n * threads); };
    const int* const atoms = &tables.atoms(row, 0);
    const int start = tables.starts(row, thread), size = tables.starts(row, thread + 1) - start;

    // The indices are looked up again for the stores, which frees their registers meanwhile.
    constexpr unsigned absent = ~0U;
    unsigned index[coordinates];
    const int first_in_order = Fill == 3 ? tables.first_in_order(row) : tables.no_atom;
    const auto look_up_indices = [&] {
      if (first_in_order != tables.no_atom) {
        for (int n = 0; n < coordinates; ++n) index[n] = 3 * static_cast<unsigned>(first_in_order) + slot(n);
        return;
      }
      MINIAPP_UNROLL
      for (int n = 0; n < coordinates; ++n) {
        const int atom = atoms[slot(n) / 3];
        index[n] = atom == tables.no_atom ? absent : 3U * atom + slot(n) % 3;
      }
    };
    look_up_indices();
    // All the loads go out before the first store.
    Real loaded[2][coordinates], velocity[coordinates], inverse_masses[most_atoms], lengths[3];
    MINIAPP_UNROLL
    for (int n = 0; n < coordinates; ++n) {
      loaded[0][n] = index[n] == absent ? 0 : step.before[index[n]];
      loaded[1][n] = index[n] == absent ? 0 : step.moved[index[n]];
      velocity[n] = index[n] == absent || !step.with_velocities() ? 0 : step.velocities[index[n]];
    }
    const int first_bond = Triangles ? start : start - thread, bonds = Triangles ? size : size - 1;
    for (int n = 0; n < most_atoms; ++n)
      inverse_masses[n] = n < size ? tables.inverse_masses(row, start + n) : 0;
    for (int b = 0; b < 3; ++b) lengths[b] = b < bonds ? tables.lengths(row, first_bond + b) : 0;
    MINIAPP_UNROLL
    for (int n = 0; n < coordinates; ++n) {
      before[slot(n)] = loaded[0][n];
      moved[slot(n)] = loaded[1][n];
    }
    team.team_barrier();

    Real* const shifts = before;
    Virial<Real> virial;
    static_for<most_atoms + 1, Triangles ? 3 : 2>([&](auto atom_count) {
      constexpr int count = decltype(atom_count)::value;
      if (size != count) return;
      GroupInRegisters<Triangles ? Shape::triangle : static_cast<Shape>(count - 2), Real> group;
      for (int n = 0; n < count; ++n) group.inverse_mass[n] = inverse_masses[n];
      for (int b = 0; b < group.bonds; ++b) group.length[b] = lengths[b];
      group.solve(
          step, [&](int n, int a) { return before[3 * (start + n) + a]; },
          [&](int n, int a) { return moved[3 * (start + n) + a]; },
          [&](LincsFault::Cause cause, int bond, Real /*margin*/) {
            step.faults.record(cause, atoms[start + group.first(bond)], atoms[start + group.second(bond)]);
          });
      MINIAPP_UNROLL
      for (int k = 0; k < 3 * count; ++k) shifts[3 * start + k] = group.shift[k / 3][k % 3];
      if (step.with_virial()) group.add_virial(virial.value, 1);
    });
    team.team_barrier();

    look_up_indices();
    MINIAPP_UNROLL
    for (int n = 0; n < coordinates; ++n) {
      if (index[n] == absent) continue;
      step.moved[index[n]] = moved[slot(n)] + shifts[slot(n)];
      if (step.with_velocities()) step.velocities[index[n]] = velocity[n] + step.inverse_dt * shifts[slot(n)];
    }
    if (step.with_virial()) step.store_virial(team, virial);
  }
};

/// The result is the most atoms that any team has.
template <class Real>
int fill_tables(const ExecutionSpace& space, const Chains chains, const View<int*>& centres,
                const TeamTables<Real> tables) {
  int most_atoms = 0;
  Kokkos::parallel_reduce(
      "miniapp::constraints::fill_tables", RangePolicy(space, 0, tables.atoms.extent(0)),
      KOKKOS_LAMBDA(std::int64_t row, int& most) {
        const int threads = tables.starts.extent_int(1) - 1;
        int atoms = 0, bonds = 0;
        bool in_order = true;
        for (int thread = 0; thread <= threads; ++thread) {
          tables.starts(row, thread) = static_cast<std::uint16_t>(atoms);
          if (thread == threads || row * threads + thread >= centres.extent_int(0)) continue;
          const SmallGroup group = chains.group_around(centres(row * threads + thread));
          for (int n = 0; n < atoms_of(group.shape); ++n, ++atoms) {
            tables.atoms(row, atoms) = group.atoms[n];
            in_order = in_order && group.atoms[n] == tables.atoms(row, 0) + atoms;
            tables.inverse_masses(row, atoms) = static_cast<Real>(1 / chains.masses[group.atoms[n]]);
          }
          for (int b = 0; b < bonds_of(group.shape); ++b)
            tables.lengths(row, bonds++) = static_cast<Real>(chains.constraints[group.constraints[b]].length);
        }
        tables.first_in_order(row) = in_order && atoms == 3 * threads ? tables.atoms(row, 0) : tables.no_atom;
        most = Kokkos::max(most, atoms);
        while (atoms < tables.atoms.extent_int(1)) tables.atoms(row, atoms++) = tables.no_atom;
      },
      Kokkos::Max<int>(most_atoms));
  return most_atoms;
}

template <class Real, bool Triangles>
class SmallGroupSolver final : public Solver<Real> {
 public:
  /// No group has more atoms or bonds than the `largest` shape.
  SmallGroupSolver(const Context& context, const Chains& chains, const View<int*>& centres, Shape largest)
      : m_space(context.space),
        m_threads(look_up_groups_per_team(context)),
        m_teams(divide_up(centres.extent_int(0), m_threads)),
        m_atoms(table<int>("atoms", atoms_of(largest) * m_threads)),
        m_inverse_masses(table<Real>("inverse_masses", atoms_of(largest) * m_threads)),
        m_lengths(table<Real>("lengths", bonds_of(largest) * m_threads)),
        m_starts(table<std::uint16_t>("starts", m_threads + 1)),
        m_first_in_order(allocate<int*>(m_space, "miniapp::constraints::first_in_order", m_teams)),
        m_crowded(fill_tables(m_space, chains, centres, tables()) > 3 * m_threads) {}

  std::int64_t virial_rows() const override { return m_teams; }

  void apply(const Step<Real>& step) override {
    if constexpr (!Triangles) {
      if (m_crowded) return launch<4>(step);
    }
    launch<3>(step);
  }

 private:
  template <class T>
  View<T**> table(const std::string& name, int columns) const {
    return allocate<T**>(m_space, "miniapp::constraints::" + name, m_teams, columns);
  }
  TeamTables<Real> tables() const {
    return {m_atoms, m_inverse_masses, m_lengths, m_starts, m_first_in_order};
  }

  template <int Fill>
  void launch(const Step<Real>& step) const {
    constexpr int teams_at_once = (Fill == 3 ? 6 : 4) * sizeof(float) / sizeof(Real);
    Kokkos::parallel_for(
        "miniapp::constraints::small_groups",
        backend::BoundedTeams<most_groups_per_team, teams_at_once>(m_space, m_teams, m_threads)
            .set_scratch_size(0, Kokkos::PerTeam(scratch_bytes<Real>(2 * 3 * Fill * m_threads))),
        SmallGroupKernel<Real, Triangles, Fill>{step, tables()});
  }

  ExecutionSpace m_space;
  int m_threads, m_teams;
  View<int**> m_atoms;
  View<Real**> m_inverse_masses, m_lengths;
  View<std::uint16_t**> m_starts;
  View<int*> m_first_in_order;
  bool m_crowded;
};

}  // namespace

template <class Real>
void add_small_group_solvers(const Context& context, const SmallGroups& groups, Solvers<Real>& solvers) {
  if (const auto stars = groups.centres(Shape::one_bond, Shape::three_bonds); stars.size() > 0) {
    const Shape largest = groups.has(Shape::three_bonds) ? Shape::three_bonds : Shape::two_bonds;
    solvers.push_back(
        std::make_unique<SmallGroupSolver<Real, false>>(context, groups.chains(), stars, largest));
  }
  if (const auto triangles = groups.centres(Shape::triangle, Shape::triangle); triangles.size() > 0)
    solvers.push_back(
        std::make_unique<SmallGroupSolver<Real, true>>(context, groups.chains(), triangles, Shape::triangle));
}

template void add_small_group_solvers(const Context&, const SmallGroups&, Solvers<float>&);
template void add_small_group_solvers(const Context&, const SmallGroups&, Solvers<double>&);

}  // namespace miniapp::constraints
