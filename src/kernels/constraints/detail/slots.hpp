#pragma once

// In GROMACS's layout, each constraint has a slot, the slots of a coupled group are consecutive, and whole
// groups are packed into blocks.

#include "math/constraint_graph.hpp"

namespace miniapp::constraints {

/// One team works on a block's slots and atoms.
struct Block {
  int origin;  ///< The block's local indices count from this slot.
  int first_slot, end_slot;
  int first_atom, end_atom;  ///< They index Slots::atoms.
};

struct Slots {
  /// Groups are packed into blocks of up to `capacity` slots, and a larger group gets a block to itself. If
  /// `split`, blocks are instead cut every `capacity` slots, through the groups, and local indices count from
  /// slot 0. The lists of atoms are made only if `by_atom`.
  Slots(const Graph& graph, const std::vector<int>& groups, int capacity, bool split, bool by_atom);

  std::vector<Block> blocks;
  std::vector<int> first_of_group;  ///< An extra element at the end is the number of slots.
  int widest_block = 0;
  bool has_triangles = false;

  // These have an element for each slot.
  std::vector<std::array<int, 2>> pairs;
  std::vector<double> lengths;
  std::vector<double> reduced;  ///< s = (w_i + w_j)^(-1/2)
  /// The first count is of all the neighbours. The second is of those that close triangles, which come first.
  std::vector<std::array<int, 2>> counts;

  // Neighbour n of slot t is at n * slots + t.
  std::vector<int> neighbours;       ///< They are block-local slots.
  std::vector<double> mass_factors;  ///< Each is the shared atom's inverse mass, with the coupling's sign.

  // These have an element for each constrained atom, block by block.
  std::vector<int> atoms;
  std::vector<double> inverse_masses;
  Lists ends;  ///< An end is twice the block-local slot, plus 1 where the atom is that constraint's second.

 private:
  void pack(const Graph& graph, const std::vector<int>& groups, int capacity, bool split,
            std::vector<int>& order);
  void link_neighbours(const Graph& graph, const std::vector<int>& order, const std::vector<int>& local);
  void link_atoms(const Graph& graph, const std::vector<int>& order, const std::vector<int>& local);
};

}  // namespace miniapp::constraints
