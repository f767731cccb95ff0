#include "constraints/slots.hpp"

#include <algorithm>
#include <cmath>

namespace miniapp::constraints {

Slots::Slots(const Graph& graph, const std::vector<int>& groups, int capacity, bool split) {
  const Topology& topology = graph.topology();
  std::vector<int> order;  // the constraint in each slot
  pack(graph, groups, capacity, split, order);

  std::vector<int> local(topology.constraints.size());
  for (const Block& block : blocks) {
    widest_block = std::max(widest_block, block.end_slot - block.first_slot);
    for (int slot = block.first_slot; slot < block.end_slot; ++slot) local[order[slot]] = slot - block.origin;
  }
  for (const int c : order) {
    const auto& [pair, length] = topology.constraints[c];
    pairs.push_back(pair);
    lengths.push_back(length);
    reduced.push_back(1 / std::sqrt(1 / topology.masses[pair[0]] + 1 / topology.masses[pair[1]]));
  }
  link_neighbours(graph, order, local);
  link_atoms(graph, order, local);
}

void Slots::pack(const Graph& graph, const std::vector<int>& groups, int capacity, bool split,
                 std::vector<int>& order) {
  const auto slots = [&] { return static_cast<int>(order.size()); };
  for (const int g : groups) {
    const auto group = graph.groups()[g];
    first_of_group.push_back(slots());
    if (!split && (blocks.empty() || slots() - blocks.back().origin + std::ssize(group) > capacity)) {
      blocks.push_back({slots(), slots(), 0, 0, 0});
    }
    for (const int c : group) {
      if (split && slots() % capacity == 0) blocks.push_back({0, slots(), 0, 0, 0});
      order.push_back(c);
      blocks.back().end_slot = slots();
    }
  }
  first_of_group.push_back(slots());
}

void Slots::link_neighbours(const Graph& graph, const std::vector<int>& order,
                            const std::vector<int>& local) {
  const Topology& topology = graph.topology();
  const std::size_t slots = order.size();
  std::size_t width = 0;
  for (const auto& [i, j] : pairs) {
    width = std::max(width, graph.constraints_of(i).size() + graph.constraints_of(j).size() - 2);
  }
  neighbours.resize(width * slots);
  mass_factors.resize(width * slots);
  counts.resize(slots);

  for (std::size_t slot = 0; slot < slots; ++slot) {
    auto& [all, in_triangles] = counts[slot];
    for (const bool triangles : {true, false}) {
      for (const int end : {0, 1}) {
        const int shared = pairs[slot][end];
        for (const int e : graph.constraints_of(shared)) {
          if (e == order[slot] ||
              graph.bonded(graph.other_atom(e, shared), pairs[slot][1 - end]) != triangles)
            continue;
          const std::size_t at = all++ * slots + slot;
          neighbours[at] = local[e];
          mass_factors[at] =
              (topology.constraints[e].atoms[end] == shared ? -1 : 1) / topology.masses[shared];
        }
      }
      if (triangles) in_triangles = all;
    }
    has_triangles = has_triangles || in_triangles > 0;
  }
}

void Slots::link_atoms(const Graph& graph, const std::vector<int>& order, const std::vector<int>& local) {
  const Topology& topology = graph.topology();
  for (Block& block : blocks) {
    block.first_atom = static_cast<int>(atoms.size());
    for (int slot = block.first_slot; slot < block.end_slot; ++slot) {
      for (const int atom : pairs[slot]) {
        if (graph.constraints_of(atom).front() == order[slot]) atoms.push_back(atom);  // so, once each
      }
    }
    block.end_atom = static_cast<int>(atoms.size());
    std::sort(atoms.begin() + block.first_atom, atoms.end());
  }
  for (const int atom : atoms) {
    inverse_masses.push_back(1 / topology.masses[atom]);
    for (const int c : graph.constraints_of(atom)) {
      ends.items.push_back(2 * local[c] + (topology.constraints[c].atoms[1] == atom ? 1 : 0));
    }
    ends.close();
  }
}

}  // namespace miniapp::constraints
