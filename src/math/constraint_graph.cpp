#include "math/constraint_graph.hpp"

#include <algorithm>
#include <numeric>

#include "core/host_loops.hpp"
#include "core/require.hpp"

namespace miniapp::constraints {

void limit_size(const Topology& topology) {
  constexpr auto most = std::numeric_limits<int>::max() / 2;
  require(std::ssize(topology.masses) <= most && std::ssize(topology.constraints) <= most, "more than ", most,
          " atoms or constraints");
}

void validate(const Topology& topology) {
  limit_size(topology);
  const auto atoms = std::ssize(topology.masses);
  for_ranges(atoms, [&](Range some) {
    for (auto atom = some.begin; atom < some.end; ++atom) {
      require(is_positive(topology.masses[atom]), "the mass of atom ", atom, " is ", topology.masses[atom],
              ", not positive");
    }
  });
  for_ranges(std::ssize(topology.constraints), [&](Range some) {
    for (auto c = some.begin; c < some.end; ++c) {
      const auto& [pair, length] = topology.constraints[c];
      for (const int atom : pair) {
        require(atom >= 0 && atom < atoms, "constraint ", c, " names atom ", atom, ", out of range for ",
                atoms, " atoms");
      }
      require(pair[0] != pair[1], "constraint ", c, " joins atom ", pair[0], " to itself");
      require(is_positive(length), "the length of constraint ", c, " is ", length, ", not positive");
    }
  });
}

Graph::Graph(const Topology& topology, std::span<const std::uint8_t> left_out) : m_topology(topology) {
  validate(topology);
  index_by_atom(left_out);
  refuse_duplicates();
  find_groups();
}

int Graph::other_atom(int constraint, int atom) const {
  const auto& pair = m_topology.constraints[constraint].atoms;
  return pair[0] == atom ? pair[1] : pair[0];
}

bool Graph::bonded(int atom, int other) const {
  return std::ranges::any_of(constraints_of(atom), [&](int c) { return other_atom(c, atom) == other; });
}

void Graph::index_by_atom(std::span<const std::uint8_t> left_out) {
  const auto kept = [&](int atom) { return left_out.empty() || left_out[atom] == 0; };
  const auto& constraints = m_topology.constraints;
  auto& [items, first] = m_by_atom;
  first = large_vector<std::int64_t>(std::ssize(m_topology.masses) + 1);
  for (const auto& constraint : constraints) {
    for (const int atom : constraint.atoms) first[atom] += kept(atom) ? 1 : 0;
  }
  // Each entry now becomes the end of its list, and is taken back to the start as the list is filled.
  std::partial_sum(first.begin(), first.end(), first.begin());
  items = large_vector<int>(first.back());
  for (auto c = static_cast<int>(constraints.size()); c-- > 0;) {
    for (const int atom : constraints[c].atoms) {
      if (kept(atom)) items[--first[atom]] = c;
    }
  }
}

void Graph::refuse_duplicates() const {
  for_ranges(m_by_atom.size(), [&](Range some) {
    std::vector<std::pair<int, int>> partners;  // Each entry is a bonded atom and its constraint.
    for (auto atom = static_cast<int>(some.begin); atom < some.end; ++atom) {
      partners.clear();
      for (const int c : constraints_of(atom)) partners.emplace_back(other_atom(c, atom), c);
      std::ranges::sort(partners);
      for (std::size_t n = 1; n < partners.size(); ++n) {
        require(partners[n].first != partners[n - 1].first, "constraint ", partners[n].second,
                " is a duplicate: atoms ", atom, " and ", partners[n].first, " are already constrained");
      }
    }
  });
}

void Graph::find_groups() {
  reserve_large(m_groups.items, std::ssize(m_topology.constraints));
  m_groups.first.reserve(m_topology.constraints.size() + 1);  // Unused pages are never touched.
  std::vector<bool> reached(m_topology.masses.size());
  std::vector<bool> placed(m_topology.constraints.size());
  std::vector<int> pending;
  for (int root = 0; root < m_by_atom.size(); ++root) {
    if (reached[root] || constraints_of(root).empty()) continue;
    reached[root] = true;
    for (pending = {root}; !pending.empty();) {  // The search is depth first.
      const int atom = pending.back();
      pending.pop_back();
      for (const int c : constraints_of(atom)) {
        if (!placed[c]) m_groups.items.push_back(c);
        placed[c] = true;
        const int other = other_atom(c, atom);
        if (!reached[other]) pending.push_back(other);
        reached[other] = true;
      }
    }
    m_groups.close();
  }
}

}  // namespace miniapp::constraints
