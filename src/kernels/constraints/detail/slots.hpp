#pragma once

// In GROMACS's layout, each constraint has a slot, the slots of a coupled group are consecutive, and whole
// groups are packed into blocks.

#include "math/constraint_graph.hpp"

namespace miniapp::constraints {

/// A link names a neighbour, which is a constraint that shares an atom.
struct Link {
  static constexpr unsigned second_flag = 1, triangle_flag = 2, flag_bits = 2;
  unsigned bits;

  /// The slot counts from the start of the block.
  constexpr int slot() const { return static_cast<int>(bits >> flag_bits); }
  /// The shared atom is this end of the neighbour, 0 or 1.
  constexpr int end() const { return static_cast<int>(bits & second_flag); }
  constexpr bool closes_triangle() const { return (bits & triangle_flag) != 0; }
};

/// A slot's first links share its first atom, and the others its second.
struct LinkCounts {
  int at_first, all;
};

struct Slots {
  /// Groups are packed into blocks of up to `capacity` slots, and a larger group gets a block to itself.
  Slots(const Graph& graph, const std::vector<int>& groups, int capacity);

  std::int64_t size() const { return std::ssize(pairs); }

  // An extra element at the end of these two is the number of slots.
  std::vector<int> first_of_block, first_of_group;
  int widest_block = 0;
  bool has_triangles = false;

  // These have an element for each slot.
  std::vector<std::array<int, 2>> pairs;
  std::vector<double> lengths;
  std::vector<LinkCounts> counts;

  std::vector<Link> links;  ///< Link n of slot t is at n * size() + t.

 private:
  /// The result holds the constraint in each slot.
  std::vector<int> pack(const Graph& graph, const std::vector<int>& groups, int capacity);
  void link(const Graph& graph, const std::vector<int>& order, const std::vector<int>& local);
};

}  // namespace miniapp::constraints
