#include "kernels/constraints/detail/slots.hpp"

#include <algorithm>
#include <cmath>

#include "core/host_loops.hpp"

namespace miniapp::constraints {

Slots::Slots(const Graph& graph, const std::vector<int>& groups, int capacity, bool split, bool by_atom) {
  const Topology& topology = graph.topology();
  std::vector<int> order;  // It holds the constraint in each slot.
  pack(graph, groups, capacity, split, order);

  auto local = large_vector<int>(std::ssize(topology.constraints));
  for (const Block& block : blocks) {
    widest_block = std::max(widest_block, block.end_slot - block.first_slot);
    for (int slot = block.first_slot; slot < block.end_slot; ++slot) local[order[slot]] = slot - block.origin;
  }
  pairs = large_vector<std::array<int, 2>>(std::ssize(order));
  lengths = large_vector<double>(std::ssize(order));
  reduced = large_vector<double>(std::ssize(order));
  for_ranges(std::ssize(order), [&](Range some) {
    for (auto slot = some.begin; slot < some.end; ++slot) {
      const auto& [pair, length] = topology.constraints[order[slot]];
      pairs[slot] = pair;
      lengths[slot] = length;
      reduced[slot] = 1 / std::sqrt(1 / topology.masses[pair[0]] + 1 / topology.masses[pair[1]]);
    }
  });
  link_neighbours(graph, order, local);
  if (by_atom) link_atoms(graph, order, local);
}

void Slots::pack(const Graph& graph, const std::vector<int>& groups, int capacity, bool split,
                 std::vector<int>& order) {
  const auto slots = [&] { return static_cast<int>(order.size()); };
  order.reserve(graph.topology().constraints.size());
  first_of_group.reserve(groups.size() + 1);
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
  const std::int64_t slots = std::ssize(order);
  std::size_t width = 0;
  for (const auto& [i, j] : pairs) {
    width = std::max(width, graph.constraints_of(i).size() + graph.constraints_of(j).size() - 2);
  }
  neighbours = large_vector<int>(static_cast<std::int64_t>(width) * slots);
  mass_factors = large_vector<double>(std::ssize(neighbours));
  counts = large_vector<std::array<int, 2>>(slots);

  const auto link = [&](std::int64_t slot) {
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
  };
  for_ranges(slots, [&](Range some) {
    for (auto slot = some.begin; slot < some.end; ++slot) link(slot);
  });
  has_triangles = std::ranges::any_of(counts, [](const auto& count) { return count[1] > 0; });
}

void Slots::link_atoms(const Graph& graph, const std::vector<int>& order, const std::vector<int>& local) {
  const Topology& topology = graph.topology();
  for (Block& block : blocks) {
    block.first_atom = static_cast<int>(atoms.size());
    for (int slot = block.first_slot; slot < block.end_slot; ++slot) {
      for (const int atom : pairs[slot]) {
        // Only an atom's first constraint lists it, so it is listed once.
        if (graph.constraints_of(atom).front() == order[slot]) atoms.push_back(atom);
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
