#include "kernels/constraints/portable/small_groups.hpp"

#include <numeric>

#include "math/constraint_graph.hpp"

namespace miniapp::constraints {

namespace {

/// A centre's role is 1 more than its shape.
constexpr int role_of(Shape shape) { return static_cast<int>(shape) + 1; }
constexpr int other_member = role_of(Shape::none);

template <class T>
View<const T*> within_reach(const ExecutionSpace& space, const std::string& label,
                            const std::vector<T>& values) {
  return on_host ? View<const T*>(values.data(), values.size())
                 : View<const T*>(upload(space, label, values));
}

/// The result counts the masses and constraints that are invalid.
int link_ends(const ExecutionSpace& space, const View<const Constraint*>& constraints,
              const View<const double*>& masses, const View<int*>& last_end, const View<int*>& previous_end) {
  Kokkos::deep_copy(space, last_end, int{Chains::no_end});
  const int atoms = masses.extent_int(0), count = constraints.extent_int(0);
  int invalid = 0;
  Kokkos::parallel_reduce(
      "miniapp::constraints::link_ends", RangePolicy(space, 0, std::max(atoms, count)),
      KOKKOS_LAMBDA(int n, int& found) {
        if (n < atoms && !is_positive(masses(n))) ++found;
        if (n >= count) return;
        const auto [pair, length] = constraints(n);
        const bool valid = is_positive(length) && pair[0] != pair[1] && Kokkos::min(pair[0], pair[1]) >= 0 &&
                           Kokkos::max(pair[0], pair[1]) < atoms;
        found += valid ? 0 : 1;
        for (int end = 0; valid && end < 2; ++end)
          previous_end(2 * n + end) = Kokkos::atomic_exchange(&last_end(pair[end]), 2 * n + end);
      },
      invalid);
  return invalid;
}

SmallGroups::Counts find_roles(const ExecutionSpace& space, const Chains chains,
                               const View<std::uint8_t*>& roles) {
  SmallGroups::Counts counts;
  Kokkos::parallel_reduce(
      "miniapp::constraints::find_small_groups", RangePolicy(space, 0, roles.size()),
      KOKKOS_LAMBDA(int atom, SmallGroups::Counts& found) {
        const SmallGroup group = chains.group_around(atom);
        if (group.shape == Shape::none) return;
        ++found[static_cast<int>(group.shape)];
        for (int n = 0; n < atoms_of(group.shape); ++n)
          roles(group.atoms[n]) = n == 0 ? role_of(group.shape) : int{other_member};
      },
      counts);
  return counts;
}

}  // namespace

SmallGroups::SmallGroups(const Context& context, const Topology& topology) : m_context(context) {
  const ExecutionSpace& space = context.space;
  limit_size(topology);
  m_constraints = within_reach(space, "miniapp::constraints::topology", topology.constraints);
  m_masses = within_reach(space, "miniapp::constraints::masses", topology.masses);
  m_last_end = allocate<int*>(space, "miniapp::constraints::last_end", m_masses.size());
  m_previous_end = allocate<int*>(space, "miniapp::constraints::previous_end", 2 * m_constraints.size());
  m_roles = zeros<std::uint8_t*>(space, "miniapp::constraints::roles", m_masses.size());
  m_chains = {m_constraints.data(), m_masses.data(), m_last_end.data(), m_previous_end.data()};
  if (link_ends(space, m_constraints, m_masses, m_last_end, m_previous_end) > 0) validate(topology);
  m_counts = find_roles(space, m_chains, m_roles);
}

bool SmallGroups::are_all() const {
  int bonds = 0;
  for (int shape = 0; shape < static_cast<int>(Shape::none); ++shape)
    bonds += m_counts[shape] * bonds_of(static_cast<Shape>(shape));
  return bonds == m_constraints.extent_int(0);
}

View<int*> SmallGroups::centres(Shape first, Shape last) const {
  const Range own = m_context.communicator.share(std::accumulate(
      m_counts.value + static_cast<int>(first), m_counts.value + static_cast<int>(last) + 1, 0));
  const auto list = allocate<int*>(m_context.space, "miniapp::constraints::centres", own.size());
  if (own.size() == 0) return list;
  const View<std::uint8_t*> roles = m_roles;
  Kokkos::parallel_scan(
      "miniapp::constraints::list_centres", RangePolicy(m_context.space, 0, roles.size()),
      KOKKOS_LAMBDA(int atom, int& number, bool final) {
        if (roles(atom) < role_of(first) || roles(atom) > role_of(last)) return;
        if (final && number >= own.begin && number < own.end) list(number - own.begin) = atom;
        ++number;
      });
  return list;
}

}  // namespace miniapp::constraints
