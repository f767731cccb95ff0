#pragma once

// A small group has up to three constraints. Every group is small when only bonds to hydrogen are held, so
// they are found by kernels, which keeps set-up short.

#include "kernels/constraints/detail/step.hpp"

namespace miniapp::constraints {

/// A small group is a star of one to three bonds from a central atom, or three atoms bonded in pairs.
enum class Shape : std::uint8_t { one_bond, two_bonds, three_bonds, triangle, none };

constexpr int bonds_of(Shape shape) { return shape == Shape::triangle ? 3 : static_cast<int>(shape) + 1; }
constexpr int atoms_of(Shape shape) { return shape == Shape::triangle ? 3 : bonds_of(shape) + 1; }

/// The centre comes first, and bond b joins it to atom b + 1. A triangle's third side comes last.
struct SmallGroup {
  Shape shape = Shape::none;
  int atoms[4] = {};
  int constraints[3] = {};
};

/// Kernels see a topology through this type. Constraint c has the ends 2 c and 2 c + 1, and each atom has a
/// chain of the ends that it is at, in no particular order.
struct Chains {
  static constexpr int no_end = -1;
  const Constraint* constraints;
  const double* masses;
  const int* last_end;      ///< per atom
  const int* previous_end;  ///< per end

  KOKKOS_INLINE_FUNCTION int atom_at(int end) const { return constraints[end / 2].atoms[end % 2]; }

  /// The result is the atom's number of bonds, counted up to 4. If it is less, `ends` receives them in order.
  KOKKOS_INLINE_FUNCTION int ends_of(int atom, int (&ends)[3]) const {
    int end = last_end[atom], count = 0;
    for (int& found : ends) {
      found = end == no_end ? std::numeric_limits<int>::max() : end;
      count += end == no_end ? 0 : 1;
      if (end != no_end) end = previous_end[end];
    }
    for (const int n : {0, 1, 0}) {
      if (ends[n] > ends[n + 1]) Kokkos::kokkos_swap(ends[n], ends[n + 1]);
    }
    return end == no_end ? count : count + 1;
  }

  /// The result has no shape unless the atom is a centre: a lone bond's first atom, or a triangle's lowest.
  KOKKOS_INLINE_FUNCTION SmallGroup group_around(int atom) const {
    int spokes[3], others[3];
    const int count = ends_of(atom, spokes);
    if (count == 0 || count > 3 || (count == 1 && spokes[0] % 2 == 1)) return {};
    SmallGroup group{static_cast<Shape>(count - 1), {atom}};
    int far_ends[3] = {}, far_bonds = 0;
    for (int b = 0; b < 3; ++b) {
      if (b == count) break;
      group.constraints[b] = spokes[b] / 2;
      group.atoms[b + 1] = atom_at(spokes[b] ^ 1);
      far_bonds += ends_of(group.atoms[b + 1], others) - 1;
      far_ends[b] = others[0] == (spokes[b] ^ 1) ? others[1] : others[0];
    }
    if (far_bonds == 0) return group;
    const bool closed = count == 2 && far_bonds == 2 && far_ends[0] == (far_ends[1] ^ 1);
    group.shape =
        closed && atom < Kokkos::min(group.atoms[1], group.atoms[2]) ? Shape::triangle : Shape::none;
    group.constraints[2] = far_ends[0] / 2;
    return group;
  }
};

class SmallGroups {
 public:
  /// The object keeps a reference to the topology, and throws InputError if a mass or a constraint is
  /// invalid.
  SmallGroups(const Context& context, const Topology& topology);

  const Chains& chains() const { return m_chains; }
  /// The result lists, in order, this rank's share of the centres of the groups with a range of shapes.
  View<int*> centres(Shape first, Shape last) const;
  bool has(Shape shape) const { return m_counts[static_cast<int>(shape)] > 0; }

  /// The result says whether every constraint is in a small group.
  bool are_all() const;
  /// An element of the result is zero unless its atom is in a small group.
  std::vector<std::uint8_t> members() const { return download(m_context.space, m_roles); }

  using Counts = Sums<int, static_cast<int>(Shape::none)>;

 private:
  Context m_context;
  View<const Constraint*> m_constraints;
  View<const double*> m_masses;
  View<int*> m_last_end, m_previous_end;
  View<std::uint8_t*> m_roles;
  Chains m_chains{};
  Counts m_counts;
};

/// The solvers hold a whole group in registers. A CPU and a GPU each have their own.
template <class Real>
void add_small_group_solvers(const Context& context, const SmallGroups& groups, Solvers<Real>& solvers);

constexpr int most_groups_per_team = 128;
constexpr int team_size_step = 32;

inline int look_up_groups_per_team(const Context& context) {
  return context.launch->get("constraints.groups_per_team", most_groups_per_team, team_size_step,
                             most_groups_per_team, team_size_step);
}

}  // namespace miniapp::constraints
