#include "workloads/constraints/own_atoms.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/host_loops.hpp"
#include "math/constraint_graph.hpp"

namespace miniapp::workloads {

namespace {

/// Each replica has a copy of each coupled group, which starts from one of its atoms there and may reach
/// into other replicas. An atom with no constraint is a group too. The copies stand in a line, replica after
/// replica, where each takes a length of 1 more than its constraints.
struct Line {
  struct Member {
    std::int64_t start = -1;  ///< The atom's group starts this far into its replica's part of the line.
    GridShape boxes = {};     ///< The atom lies this many boxes from the group's first.
    bool endless = false;
  };

  Line(const Topology& topology, const std::vector<GridShape>& crossings) : members(topology.masses.size()) {
    const constraints::Graph graph(topology);
    for (int first = 0; first < std::ssize(members); ++first) {
      if (members[first].start < 0) add_group(graph, crossings, first);
    }
  }

  void add_group(const constraints::Graph& graph, const std::vector<GridShape>& crossings, int first) {
    members[first].start = length;
    std::vector group{first};
    std::int64_t bond_ends = 0;
    bool endless = false;
    for (std::size_t n = 0; n < group.size(); ++n) {
      for (const int c : graph.constraints_of(group[n])) {
        const int other = graph.other_atom(c, group[n]);
        const int sign = graph.topology().constraints[c].atoms[1] == other ? 1 : -1;
        GridShape boxes = members[group[n]].boxes;
        for (int a = 0; a < 3; ++a) boxes[a] += sign * crossings[c][a];
        if (members[other].start < 0) members[group.emplace_back(other)] = {length, boxes};
        endless = endless || members[other].boxes != boxes;
        ++bond_ends;
      }
    }
    for (const int atom : group) members[atom].endless = endless;
    length += 1 + bond_ends / 2;
  }

  std::vector<Member> members;
  std::int64_t length = 0;  ///< This is one replica's part.
};

/// A Share says which atoms are a rank's.
class Share {
 public:
  Share(const Line& line, GridShape replicas, int rank, int ranks) : m_line(line), m_replicas(replicas) {
    const std::int64_t whole = line.length * point_count(replicas);
    const auto start_of = [&](int r) { return whole / ranks * r + whole % ranks * r / ranks; };
    m_own = {start_of(rank), start_of(rank + 1)};
  }

  bool has(std::int64_t replica, int atom) const {
    const auto& [start, boxes, endless] = m_line.members[atom];
    // Endless groups are spread over the ranks as if one replica's line were the whole.
    if (endless) return contains(start * point_count(m_replicas));
    if (boxes != GridShape{})
      replica = replica_beside(m_replicas, replica, {-boxes[0], -boxes[1], -boxes[2]});
    return contains(replica * m_line.length + start);
  }

  /// The result lists, in order, every replica in which the rank may have an atom.
  std::vector<int> replicas() const {
    std::vector<bool> reached(point_count(m_replicas));
    std::set<GridShape> reaches;
    for (int atom = 0; atom < std::ssize(m_line.members); ++atom) {
      if (!m_line.members[atom].endless) {
        reaches.insert(m_line.members[atom].boxes);
      } else if (!reached.front() && has(0, atom)) {
        reached.assign(reached.size(), true);
      }
    }
    for (const GridShape& boxes : reaches) {
      for (auto replica = m_own.begin / m_line.length; replica * m_line.length < m_own.end; ++replica)
        reached[replica_beside(m_replicas, replica, boxes)] = true;
    }
    std::vector<int> list;
    for (int replica = 0; replica < std::ssize(reached); ++replica) {
      if (reached[replica]) list.push_back(replica);
    }
    return list;
  }

 private:
  bool contains(std::int64_t place) const { return place >= m_own.begin && place < m_own.end; }

  const Line& m_line;
  GridShape m_replicas;
  Range m_own;
};

/// `for_each_replica` calls work(n) in parallel, for n below `count`.
template <class Work>
void for_each_replica(std::int64_t count, const Work& work) {
  constexpr int replicas_at_a_time = 16;
  const auto do_some = [&](Range some) {
    for (auto n = some.begin; n < some.end; ++n) work(n);
  };
  for_ranges(count, do_some, replicas_at_a_time);
}

}  // namespace

OwnAtoms::OwnAtoms(const BondedSystem& system, GridShape replicas, int rank, int ranks) {
  const auto& [masses, bonds] = system.topology;
  const std::vector<GridShape> crossings = system.crossings();
  const Line line(system.topology, crossings);
  const Share share(line, replicas, rank, ranks);
  const std::vector<int> reached = share.replicas();
  const auto atoms = static_cast<int>(system.atoms());

  // Each atom of those replicas gets its number among the rank's own in that replica, or else -1.
  auto numbers = large_vector<int>(std::ssize(reached) * atoms);
  std::vector<std::int64_t> first_atom(reached.size() + 1), first_bond(reached.size() + 1);
  for_each_replica(std::ssize(reached), [&](std::int64_t n) {
    int count = 0;
    for (int atom = 0; atom < atoms; ++atom)
      numbers[n * atoms + atom] = share.has(reached[n], atom) ? count++ : -1;
    first_atom[n + 1] = count;
    first_bond[n + 1] = std::ranges::count_if(
        bonds, [&](const Constraint& bond) { return numbers[n * atoms + bond.atoms[0]] >= 0; });
  });
  std::partial_sum(first_atom.begin(), first_atom.end(), first_atom.begin());
  std::partial_sum(first_bond.begin(), first_bond.end(), first_bond.begin());

  places = large_vector<Place>(first_atom.back());
  topology = {large_vector<double>(first_atom.back()), large_vector<Constraint>(first_bond.back())};
  const auto index_of = [&](std::int64_t n, int atom) {
    return static_cast<int>(first_atom[n] + numbers[n * atoms + atom]);
  };
  for_each_replica(std::ssize(reached), [&](std::int64_t n) {
    for (int atom = 0; atom < atoms; ++atom) {
      if (numbers[n * atoms + atom] < 0) continue;
      places[index_of(n, atom)] = {reached[n], atom};
      topology.masses[index_of(n, atom)] = masses[atom];
    }
    for (std::int64_t c = 0, next = first_bond[n]; c < std::ssize(bonds); ++c) {
      const auto [first, second] = bonds[c].atoms;
      if (numbers[n * atoms + first] < 0) continue;
      const std::int64_t other =
          crossings[c] == GridShape{}
              ? n
              : std::ranges::lower_bound(reached, replica_beside(replicas, reached[n], crossings[c])) -
                    reached.begin();
      topology.constraints[next++] = {{index_of(n, first), index_of(other, second)}, bonds[c].length};
    }
  });
}

}  // namespace miniapp::workloads
