// On a GPU each small group has a thread, and each atom is read once and written once. Stars of every size
// share a launch, in the order of their atoms, so that no cache line is fetched twice.

#include "backends/launch_bounds.hpp"
#include "kernels/constraints/portable/group_in_registers.hpp"

namespace miniapp::constraints {

namespace {

/// A group's atoms and constants start at these places in its team's rows.
struct Group {
  std::uint32_t first_atom : 12, first_constant : 12, size : 8;
};

/// The length is of the bond from the group's centre. The centre has that of a triangle's third side.
template <class Real>
struct alignas(2 * sizeof(Real)) AtomConstants {
  Real inverse_mass, length;
};

/// A team has a row of each table.
template <class Real>
struct TeamTables {
  static constexpr int no_atom = -1;
  Unmanaged<int**> atoms;
  Unmanaged<AtomConstants<Real>**> constants;  ///< Like groups share theirs.
  Unmanaged<Group**> groups;  ///< They are sorted by size, so that neighbouring threads take the same branch.
};

/// The kernel takes either stars or triangles. No team has more than `Fill` atoms for each thread.
template <class Real, bool Triangles, int Fill>
struct SmallGroupKernel {
  static constexpr int coordinates = 3 * Fill, most_atoms = Triangles ? 3 : 4;
  /// A thread's coordinates are this far apart, so that one address reaches them all.
  static constexpr unsigned stride = team_size_step;

  Step<Real> step;
  TeamTables<Real> tables;

  /// The team moves its atoms through scratch memory a coordinate per thread, so that neighbouring threads
  /// touch neighbouring addresses wherever the atoms are in order.
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int thread = team.team_rank(), threads = team.team_size(), row = team.league_rank();
    Real* const before = take_scratch<Real>(team, 2 * coordinates * threads);
    Real* const moved = before + coordinates * threads;
    const int* const atoms = &tables.atoms(row, 0);
    const unsigned first_slot = thread / stride * stride * coordinates + thread % stride;
    const auto slot = [&](int n) { return first_slot + n * stride; };

    // The call is body(n, index, present). An absent coordinate has an index too, so that no load needs a
    // branch. The indices are looked up again for the stores, which frees their registers meanwhile.
    const auto for_each_coordinate = [&](const auto& body) {
      const unsigned first = backend::afresh(first_slot);
      int atom[coordinates];
      MINIAPP_UNROLL
      for (int n = 0; n < coordinates; ++n) atom[n] = atoms[(first + n * stride) / 3];
      MINIAPP_UNROLL
      for (int n = 0; n < coordinates; ++n)
        body(n, 3U * Kokkos::max(atom[n], 0) + (first + n * stride) % 3, atom[n] != tables.no_atom);
    };

    // All the loads go out before the first store.
    const Group own = tables.groups(row, thread);
    Real loaded[2][coordinates], velocity[coordinates];
    const Real* const velocities = step.with_velocities() ? step.velocities.data() : step.moved.data();
    for_each_coordinate([&](int n, unsigned index, bool /*present*/) {
      loaded[0][n] = step.before[index];
      loaded[1][n] = step.moved[index];
      velocity[n] = velocities[index];
    });
    const int start = own.first_atom, size = own.size;
    AtomConstants<Real> constants[most_atoms];
    for (int n = 0; n < most_atoms; ++n)
      constants[n] = tables.constants(row, own.first_constant + (n < size ? n : 0));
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
      for (int n = 0; n < count; ++n) group.inverse_mass[n] = constants[n].inverse_mass;
      for (int b = 0; b < group.bonds; ++b) group.length[b] = constants[(b + 1) % count].length;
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

    for_each_coordinate([&](int n, unsigned index, bool present) {
      const Real shift = shifts[slot(n)], position = moved[slot(n)] + shift;
      if (present) step.moved[index] = position;
      if (present && step.with_velocities()) step.velocities[index] = velocity[n] + step.inverse_dt * shift;
    });
    if (step.with_virial()) step.store_virial(team, virial);
  }
};

/// A group's constants go after the `used` ones of a row, unless they are among those. The result is their
/// place.
template <class Real>
KOKKOS_INLINE_FUNCTION int place_constants(const Chains& chains, const SmallGroup& group,
                                           AtomConstants<Real>* row, int& used) {
  const int size = atoms_of(group.shape);
  for (int n = 0; n < size; ++n) {
    const int bond = (n + size - 1) % size;
    const double length =
        bond < bonds_of(group.shape) ? chains.constraints[group.constraints[bond]].length : 0;
    row[used + n] = {static_cast<Real>(1 / chains.masses[group.atoms[n]]), static_cast<Real>(length)};
  }
  for (int place = 0; place + size <= used; ++place) {
    int n = 0;
    while (n < size && row[place + n].inverse_mass == row[used + n].inverse_mass &&
           row[place + n].length == row[used + n].length)
      ++n;
    if (n == size) return place;
  }
  used += size;
  return used - size;
}

/// The result is the most atoms that any team has.
template <class Real>
int fill_tables(const ExecutionSpace& space, const Chains chains, const View<int*>& centres,
                const TeamTables<Real> tables) {
  int most_atoms = 0;
  Kokkos::parallel_reduce(
      "miniapp::constraints::fill_tables", RangePolicy(space, 0, tables.atoms.extent(0)),
      KOKKOS_LAMBDA(std::int64_t row, int& most) {
        const int threads = tables.groups.extent_int(1);
        Group unsorted[most_groups_per_team] = {};
        int atoms = 0, constants = 0;
        for (int g = 0; g < threads && row * threads + g < centres.extent_int(0); ++g) {
          const SmallGroup group = chains.group_around(centres(row * threads + g));
          unsorted[g].first_atom = atoms;
          unsorted[g].first_constant = place_constants(chains, group, &tables.constants(row, 0), constants);
          unsorted[g].size = atoms_of(group.shape);
          for (int n = 0; n < atoms_of(group.shape); ++n) tables.atoms(row, atoms++) = group.atoms[n];
        }
        for (int size = 0, thread = 0; thread < threads; ++size) {
          for (int g = 0; g < threads; ++g) {
            if (unsorted[g].size == size) tables.groups(row, thread++) = unsorted[g];
          }
        }
        most = Kokkos::max(most, atoms);
        while (atoms < tables.atoms.extent_int(1)) tables.atoms(row, atoms++) = tables.no_atom;
      },
      Kokkos::Max<int>(most_atoms));
  return most_atoms;
}

template <class Real, bool Triangles>
class SmallGroupSolver final : public Solver<Real> {
 public:
  /// No group has more atoms than the `largest` shape.
  SmallGroupSolver(const Context& context, const Chains& chains, const View<int*>& centres, Shape largest)
      : m_space(context.space),
        m_threads(look_up_groups_per_team(context)),
        m_teams(divide_up(centres.extent_int(0), m_threads)),
        m_atoms(table<int>("atoms", atoms_of(largest) * m_threads)),
        m_constants(table<AtomConstants<Real>>("constants", atoms_of(largest) * m_threads)),
        m_groups(table<Group>("groups", m_threads)),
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
  TeamTables<Real> tables() const { return {m_atoms, m_constants, m_groups}; }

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
  View<AtomConstants<Real>**> m_constants;
  View<Group**> m_groups;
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
