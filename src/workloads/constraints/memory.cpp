#include "workloads/constraints/memory.hpp"

#include <algorithm>

#include "math/constraint_graph.hpp"

namespace miniapp::workloads {

Memory lincs_memory(const Settings& settings, const Topology& one_replica, double replicas) {
  const constraints::Graph graph(one_replica);
  const double real = settings.real_bytes();
  const auto atoms = static_cast<double>(one_replica.masses.size());
  const auto bonds = static_cast<double>(one_replica.constraints.size());
  const auto groups = static_cast<double>(graph.groups().size());
  return largest_over_variants(settings, [&](bool parent) {
    double small = 0, slots = 0, width = 0, spilled = 0;  // the first in bytes
    for (std::int64_t g = 0; g < graph.groups().size(); ++g) {
      const auto size = static_cast<double>(graph.groups()[g].size());
      if (!parent && size <= 3) {
        small += (size + 1) * (4 + real) + size * real;
        continue;
      }
      slots += size;
      if (size > (parent ? 256 : 512)) spilled += size;
      for (const int c : graph.groups()[g]) {
        const auto [i, j] = one_replica.constraints[c].atoms;
        width = std::max(
            width, static_cast<double>(graph.constraints_of(i).size() + graph.constraints_of(j).size() - 2));
      }
    }
    const double by_atom = parent ? real * atoms : slots * (20 + real);
    const double device =
        small + slots * (16 + 3 * real + width * (4 + 2 * real)) + 7 * real * spilled + by_atom;
    const double share = replicas / settings.ranks;
    const double graph_bytes = 8 * atoms + 12 * bonds + 12 * groups;
    const double slot_bytes = slots * (32 + 12 * width) + (parent ? real * atoms : 36 * slots);
    return Memory{share * device, replicas * graph_bytes + share * std::max(small, slot_bytes)};
  });
}

}  // namespace miniapp::workloads
