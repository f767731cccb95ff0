#include "kernels/constraints/detail/slots.hpp"

#include <algorithm>

#include "core/host_loops.hpp"

namespace miniapp::constraints {

Slots::Slots(const Graph& graph, const std::vector<int>& groups, int capacity) {
  const Topology& topology = graph.topology();
  const std::vector<int> order = pack(graph, groups, capacity);
  auto local = large_vector<int>(std::ssize(topology.constraints));
  for (std::size_t block = 0; block + 1 < first_of_block.size(); ++block) {
    const int first = first_of_block[block], end = first_of_block[block + 1];
    widest_block = std::max(widest_block, end - first);
    for (int slot = first; slot < end; ++slot) local[order[slot]] = slot - first;
  }
  pairs = large_vector<std::array<int, 2>>(std::ssize(order));
  lengths = large_vector<double>(size());
  for_ranges(size(), [&](Range some) {
    for (auto slot = some.begin; slot < some.end; ++slot) {
      pairs[slot] = topology.constraints[order[slot]].atoms;
      lengths[slot] = topology.constraints[order[slot]].length;
    }
  });
  link(graph, order, local);
}

std::vector<int> Slots::pack(const Graph& graph, const std::vector<int>& groups, int capacity) {
  std::vector<int> order;
  const auto slots = [&] { return static_cast<int>(order.size()); };
  order.reserve(graph.topology().constraints.size());
  first_of_group.reserve(groups.size() + 1);
  for (const int g : groups) {
    const auto group = graph.groups()[g];
    first_of_group.push_back(slots());
    if (first_of_block.empty() || slots() - first_of_block.back() + std::ssize(group) > capacity)
      first_of_block.push_back(slots());
    order.insert(order.end(), group.begin(), group.end());
  }
  first_of_group.push_back(slots());
  first_of_block.push_back(slots());
  return order;
}

void Slots::link(const Graph& graph, const std::vector<int>& order, const std::vector<int>& local) {
  std::size_t width = 0;
  for (const auto& [i, j] : pairs)
    width = std::max(width, graph.constraints_of(i).size() + graph.constraints_of(j).size() - 2);
  links = large_vector<Link>(static_cast<std::int64_t>(width) * size());
  counts = large_vector<LinkCounts>(size());

  const auto link_end = [&](std::int64_t slot, int end) {
    const int shared = pairs[slot][end];
    for (const int e : graph.constraints_of(shared)) {
      if (e == order[slot]) continue;
      const bool second = graph.topology().constraints[e].atoms[1] == shared;
      const bool triangle = graph.bonded(graph.other_atom(e, shared), pairs[slot][1 - end]);
      links[counts[slot].all++ * size() + slot] = {static_cast<unsigned>(local[e]) << Link::flag_bits |
                                                   (second ? Link::second_flag : 0) |
                                                   (triangle ? Link::triangle_flag : 0)};
    }
  };
  for_ranges(size(), [&](Range some) {
    for (auto slot = some.begin; slot < some.end; ++slot) {
      link_end(slot, 0);
      counts[slot].at_first = counts[slot].all;
      link_end(slot, 1);
    }
  });
  has_triangles = std::ranges::any_of(links, &Link::closes_triangle);
}

}  // namespace miniapp::constraints
