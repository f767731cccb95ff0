#include "workloads/constraints/memory.hpp"

#include <algorithm>

#include "math/constraint_graph.hpp"

namespace miniapp::workloads {

Memory lincs_memory(const Settings& settings, const Topology& one_replica, double replicas) {
  // A group of up to three constraints is solved in registers. The estimate assumes that a group larger
  // than a team spills its work arrays to device memory.
  constexpr int largest_small_group = 3, parent_team_size = 256, team_size = 512, work_arrays = 7;
  // The sizes follow the arrays of constraints::Slots and constraints::Graph. The host's reals are doubles.
  constexpr int index_bytes = sizeof(int), offset_bytes = sizeof(std::int64_t);
  constexpr int slot_index_bytes = 4 * index_bytes, slot_reals = 3, neighbour_reals = 2;
  constexpr int atom_list_bytes = 20, host_atom_list_bytes = 36;
  constexpr int host_slot_bytes = 32, host_neighbour_bytes = index_bytes + sizeof(double);
  constexpr int graph_bond_bytes = 3 * index_bytes, graph_group_bytes = offset_bytes + index_bytes;

  const constraints::Graph graph(one_replica);
  const double real = settings.real_bytes();
  const auto atoms = static_cast<double>(one_replica.masses.size());
  const auto bonds = static_cast<double>(one_replica.constraints.size());
  const auto groups = static_cast<double>(graph.groups().size());
  return largest_over_variants(settings, [&](bool parent) {
    double small_bytes = 0, slots = 0, width = 0, spilled = 0;
    for (std::int64_t g = 0; g < graph.groups().size(); ++g) {
      const auto size = static_cast<double>(graph.groups()[g].size());
      if (!parent && size <= largest_small_group) {
        small_bytes += (size + 1) * (index_bytes + real) + size * real;
        continue;
      }
      slots += size;
      if (size > (parent ? parent_team_size : team_size)) spilled += size;
      for (const int c : graph.groups()[g]) {
        const auto [i, j] = one_replica.constraints[c].atoms;
        width = std::max(
            width, static_cast<double>(graph.constraints_of(i).size() + graph.constraints_of(j).size() - 2));
      }
    }
    const double by_atom = parent ? real * atoms : slots * (atom_list_bytes + real);
    const double device =
        small_bytes +
        slots * (slot_index_bytes + slot_reals * real + width * (index_bytes + neighbour_reals * real)) +
        work_arrays * real * spilled + by_atom;
    const double share = replicas / settings.ranks;
    const double graph_bytes = offset_bytes * atoms + graph_bond_bytes * bonds + graph_group_bytes * groups;
    const double slot_bytes = slots * (host_slot_bytes + host_neighbour_bytes * width) +
                              (parent ? real * atoms : host_atom_list_bytes * slots);
    return Memory{share * device, share * (graph_bytes + std::max(small_bytes, slot_bytes))};
  });
}

}  // namespace miniapp::workloads
