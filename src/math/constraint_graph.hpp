#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "miniapp/geometry.hpp"
#include "miniapp/topology.hpp"

namespace miniapp::constraints {

/// These lists of indices are stored end to end.
struct Lists {
  std::vector<int> items;
  std::vector<std::int64_t> first{0};

  std::int64_t size() const { return std::ssize(first) - 1; }
  std::span<const int> operator[](std::int64_t list) const {
    return {items.data() + first[list], items.data() + first[list + 1]};
  }
  /// `close` ends the list that has been growing in `items`.
  void close() { first.push_back(std::ssize(items)); }
};

constexpr bool is_positive(double x) { return x > 0 && x <= std::numeric_limits<double>::max(); }

// These throw InputError. `validate` names the first invalid mass or constraint, but sees no duplicate.
void limit_size(const Topology& topology);
void validate(const Topology& topology);

/// The graph says which constraints are coupled to which.
class Graph {
 public:
  /// The graph keeps a reference to the topology. If that is not valid, the constructor throws InputError,
  /// naming the constraint or the atom. Unless `left_out` is empty, it marks the atoms of groups to leave
  /// out.
  explicit Graph(const Topology& topology, std::span<const std::uint8_t> left_out = {});

  const Topology& topology() const { return m_topology; }
  std::span<const int> constraints_of(int atom) const { return m_by_atom[atom]; }
  /// Each coupled group is a list of constraints in which neighbours lie close together.
  const Lists& groups() const { return m_groups; }

  int other_atom(int constraint, int atom) const;
  bool bonded(int atom, int other) const;

 private:
  void index_by_atom(std::span<const std::uint8_t> left_out);
  void refuse_duplicates() const;
  void find_groups();

  const Topology& m_topology;
  Lists m_by_atom;
  Lists m_groups;
};

}  // namespace miniapp::constraints
