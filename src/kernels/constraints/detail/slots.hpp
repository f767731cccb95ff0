#pragma once

// GROMACS's layout: each constraint has a slot, the slots of a coupled group are consecutive, and whole
// groups are packed into blocks.

#include "math/constraint_graph.hpp"

namespace miniapp::constraints {

/// The slots and atoms that one team works on.
struct Block {
  int origin;  ///< the slot that this block's local indices count from
  int first_slot, end_slot;
  int first_atom, end_atom;  ///< in Slots::atoms
};

struct Slots {
  /// Packs groups into blocks of up to `capacity` slots; a larger group gets a block to itself. If `split`,
  /// blocks are instead cut every `capacity` slots, through the groups, and local indices count from slot 0.
  /// The lists of atoms are made only if `by_atom`.
  Slots(const Graph& graph, const std::vector<int>& groups, int capacity, bool split, bool by_atom);

  std::vector<Block> blocks;
  std::vector<int> first_of_group;  ///< and last the number of slots
  int widest_block = 0;
  bool has_triangles = false;

  // For each slot.
  std::vector<std::array<int, 2>> pairs;
  std::vector<double> lengths;
  std::vector<double> reduced;             ///< s = (w_i + w_j)^(-1/2)
  std::vector<std::array<int, 2>> counts;  ///< of all neighbours, and of the first few, which close triangles

  // Neighbour n of slot t is at n * slots + t.
  std::vector<int> neighbours;       ///< block-local
  std::vector<double> mass_factors;  ///< the shared atom's inverse mass, with the coupling's sign

  // For each constrained atom, block by block.
  std::vector<int> atoms;
  std::vector<double> inverse_masses;
  Lists ends;  ///< twice the block-local slot, plus 1 where the atom is that constraint's second

 private:
  void pack(const Graph& graph, const std::vector<int>& groups, int capacity, bool split,
            std::vector<int>& order);
  void link_neighbours(const Graph& graph, const std::vector<int>& order, const std::vector<int>& local);
  void link_atoms(const Graph& graph, const std::vector<int>& order, const std::vector<int>& local);
};

}  // namespace miniapp::constraints
