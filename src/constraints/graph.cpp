#include "constraints/graph.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/require.hpp"

namespace miniapp::constraints {

namespace {

bool positive(double x) { return x > 0 && std::isfinite(x); }

void validate(const Topology& topology) {
  const auto atoms = std::ssize(topology.masses);
  constexpr auto most = std::numeric_limits<int>::max() / 2;
  require(atoms <= most && std::ssize(topology.constraints) <= most, "more than ", most,
          " atoms or constraints");
  for (int atom = 0; atom < atoms; ++atom) {
    require(positive(topology.masses[atom]), "the mass of atom ", atom, " is ", topology.masses[atom],
            ", not positive");
  }
  for (std::size_t c = 0; c < topology.constraints.size(); ++c) {
    const auto& [pair, length] = topology.constraints[c];
    for (const int atom : pair) {
      require(atom >= 0 && atom < atoms, "constraint ", c, " names atom ", atom, ", out of range for ", atoms,
              " atoms");
    }
    require(pair[0] != pair[1], "constraint ", c, " joins atom ", pair[0], " to itself");
    require(positive(length), "the length of constraint ", c, " is ", length, ", not positive");
  }
}

}  // namespace

Graph::Graph(const Topology& topology) : m_topology(topology) {
  validate(topology);
  index_by_atom();
  find_groups();
}

int Graph::other_atom(int constraint, int atom) const {
  const auto& pair = m_topology.constraints[constraint].atoms;
  return pair[0] == atom ? pair[1] : pair[0];
}

bool Graph::bonded(int atom, int other) const {
  return std::ranges::any_of(constraints_of(atom), [&](int c) { return other_atom(c, atom) == other; });
}

void Graph::index_by_atom() {
  const auto& constraints = m_topology.constraints;
  auto& [items, first] = m_by_atom;
  first.assign(m_topology.masses.size() + 1, 0);
  for (const auto& constraint : constraints) {
    for (const int atom : constraint.atoms) ++first[atom + 1];
  }
  std::partial_sum(first.begin(), first.end(), first.begin());
  items.resize(first.back());
  auto next = first;
  for (int c = 0; c < std::ssize(constraints); ++c) {
    for (const int atom : constraints[c].atoms) items[next[atom]++] = c;
  }

  std::vector<int> last_seen_from(m_topology.masses.size(), -1);
  for (int atom = 0; atom < m_by_atom.size(); ++atom) {
    for (const int c : constraints_of(atom)) {
      const int other = other_atom(c, atom);
      require(last_seen_from[other] != atom, "constraint ", c, " is a duplicate: atoms ", atom, " and ",
              other, " are already constrained");
      last_seen_from[other] = atom;
    }
  }
}

void Graph::find_groups() {
  std::vector<bool> reached(m_topology.masses.size());
  std::vector<bool> placed(m_topology.constraints.size());
  std::vector<int> pending;
  for (int root = 0; root < m_by_atom.size(); ++root) {
    if (reached[root] || constraints_of(root).empty()) continue;
    reached[root] = true;
    for (pending = {root}; !pending.empty();) {  // depth first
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

void validate_box(const Cell& box) {
  for (int row = 0; row < 3; ++row) {
    const bool periodic = box[row][row] != 0;
    require(!periodic || positive(box[row][row]),
            "the box's diagonal must be positive, or zero where not periodic");
    for (int column = 0; column < 3; ++column) {
      const double value = box[row][column];
      require(column <= row || value == 0, "the box must be lower triangular, with one vector per row");
      require(periodic ? std::isfinite(value) : value == 0, "row ", row,
              " of the box must be finite with a positive diagonal, or all zero");
    }
  }
}

}  // namespace miniapp::constraints
