#include "workloads/constraints/memory.hpp"

#include <algorithm>

#include "core/host_loops.hpp"
#include "math/constraint_graph.hpp"

namespace miniapp::workloads {

Memory lincs_memory(const Settings& settings, const Topology& one_replica, double replicas) {
  // A group of up to three constraints is solved in registers. The estimate assumes that a group larger
  // than a team keeps its matrix and work arrays in device memory.
  constexpr int largest_small_group = 3, parent_team_size = 256, team_size = 1280, work_arrays = 7;
  // The sizes follow the arrays of constraints::SmallGroups, Slots and Graph.
  constexpr int index_bytes = sizeof(int), offset_bytes = sizeof(std::int64_t);
  constexpr int chain_atom_bytes = index_bytes + 1, chain_bond_bytes = 2 * index_bytes;
  constexpr int slot_index_bytes = 3 * index_bytes, slot_reals = 2, host_slot_bytes = 32,
                team_table_bytes = 20;
  constexpr int graph_bond_bytes = 3 * index_bytes, graph_group_bytes = offset_bytes + index_bytes;

  const constraints::Graph graph(one_replica);
  const double real = settings.real_bytes();
  const auto atoms = static_cast<double>(one_replica.masses.size());
  const auto bonds = static_cast<double>(one_replica.constraints.size());
  const auto groups = static_cast<double>(graph.groups().size());
  return largest_over_variants(settings, [&](bool parent) {
    double small_bytes = 0, slots = 0, width = 0, with_matrix = 0, spanning = 0;
    for (std::int64_t g = 0; g < graph.groups().size(); ++g) {
      const auto size = static_cast<double>(graph.groups()[g].size());
      if (!parent && size <= largest_small_group) {
        small_bytes += (size + 1) * (index_bytes + 2 * real) + index_bytes;
        continue;
      }
      slots += size;
      if (size > (parent ? parent_team_size : team_size)) spanning += size;
      with_matrix = parent ? slots : spanning;
      for (const int c : graph.groups()[g]) {
        const auto [i, j] = one_replica.constraints[c].atoms;
        width = std::max(
            width, static_cast<double>(graph.constraints_of(i).size() + graph.constraints_of(j).size() - 2));
      }
    }
    // A GPU finds the small groups in its own copy of the topology.
    const double topology = device_is_host() ? 0 : sizeof(double) * atoms + sizeof(Constraint) * bonds;
    const double chains = parent ? 0 : topology + chain_atom_bytes * atoms + chain_bond_bytes * bonds;
    const double share = replicas / settings.ranks;
    if (slots == 0) return Memory{share * (chains + small_bytes)};

    const double team_tables = team_table_bytes * (slots - with_matrix);
    const double device =
        chains + small_bytes + real * atoms + slots * (slot_index_bytes + slot_reals * real) + team_tables +
        with_matrix * width * (index_bytes + (parent ? 2 : 1) * real) + work_arrays * real * spanning;
    const double graph_bytes = offset_bytes * atoms + graph_bond_bytes * bonds + graph_group_bytes * groups;
    const double slot_bytes = slots * (host_slot_bytes + width * (index_bytes + (parent ? real : 0)));
    return Memory{share * device, share * (graph_bytes + slot_bytes + team_tables)};
  });
}

}  // namespace miniapp::workloads
