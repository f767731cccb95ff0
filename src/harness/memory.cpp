#include "harness/memory.hpp"

#include "core/host_loops.hpp"
#include "kernels/grid_integration/detail/tiling.hpp"
#include "math/constraint_graph.hpp"
#include "math/lattice.hpp"

namespace miniapp::workloads {

namespace {

/// The largest of of_variant(is the parent).
template <class OfVariant>
Memory largest(const Settings& settings, const OfVariant& of_variant) {
  Memory most;
  for (const Variant variant : settings.variants) {
    const Memory memory = of_variant(variant == Variant::parent);
    if (device_is_host()) {
      most.device = std::max(most.device, memory.device + memory.host);
    } else {
      most = {std::max(most.device, memory.device), std::max(most.host, memory.host)};
    }
  }
  return most;
}

double workspace_bytes(const Settings& settings, const std::string& parameter, int mebibytes) {
  return 0x1p20 * LaunchParameters(*settings.launch).get(parameter, mebibytes, 1, 1 << 14);
}

std::vector<double> atoms_by_species(const Structure& structure) {
  std::vector<double> counts(structure.species.size());
  for (const Atom& atom : structure.atoms) ++counts[atom.species];
  return counts;
}

/// What reaches the average tile, if the atoms are spread evenly.
struct TileLoad {
  TileLoad(const Structure& structure, GridShape grid, GridShape shape, double replicas, bool fold) {
    const Cell steps = grid_steps(structure.cell, grid);
    const double a = (shape[0] - 1) * norm(steps[0]), b = (shape[1] - 1) * norm(steps[1]),
                 c = (shape[2] - 1) * norm(steps[2]);
    const std::vector<double> atoms = atoms_by_species(structure);
    for (std::size_t s = 0; s < atoms.size(); ++s) {
      // The volume within a cutoff of a box.
      const double r = structure.species[s].cutoff();
      const double near =
          a * b * c + 2 * r * (a * b + b * c + c * a) + pi * r * r * (a + b + c) + 4 * pi * r * r * r / 3;
      const double reaching = atoms[s] * near / volume(structure.cell);
      const double counted = fold ? std::min(reaching, atoms[s] * replicas) : reaching;
      images += reaching;
      tile_atoms += counted;
      rows += counted * structure.species[s].orbitals();
    }
  }

  double images = 0, tile_atoms = 0, rows = 0;
};

}  // namespace

Memory lincs_memory(const Settings& settings, const Topology& one_replica, double replicas) {
  const constraints::Graph graph(one_replica);
  const double real = settings.real_bytes();
  const auto atoms = static_cast<double>(one_replica.masses.size());
  const auto bonds = static_cast<double>(one_replica.constraints.size());
  const auto groups = static_cast<double>(graph.groups().size());
  return largest(settings, [&](bool parent) {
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

double waves_within(const Cell& cell, double cutoff) {
  return std::max(1.0, volume(cell) * std::pow(2 * cutoff, 1.5) / (6 * pi * pi));
}

double matrix_elements(const Structure& structure, double replicas) {
  const std::vector<double> atoms = atoms_by_species(structure);
  double elements = 0;
  for (std::size_t s = 0; s < atoms.size(); ++s) {
    const double orbitals = structure.species[s].orbitals();
    elements += atoms[s] * orbitals * orbitals / 2;
    for (std::size_t t = 0; t < atoms.size(); ++t) {
      const double reach = structure.species[s].cutoff() + structure.species[t].cutoff();
      const double images = std::min(replicas, 4 * pi * reach * reach * reach / 3 / volume(structure.cell));
      elements += atoms[s] * orbitals * atoms[t] * structure.species[t].orbitals() * images / 2;
    }
  }
  return replicas * elements;
}

Memory grid_integration_memory(const Settings& settings, const Structure& one_replica, GridShape grid,
                               double replicas, bool cache_values) {
  const bool on_host = device_is_host();
  const double real = settings.real_bytes();
  return largest(settings, [&](bool parent) {
    const GridShape shape = parent ? GridShape{4, 4, 4} : GridShape{on_host ? 4 : 8, 8, 8};
    const auto points = static_cast<double>(point_count(shape));
    double tiles = replicas / settings.ranks;
    for (int a = 0; a < 3; ++a)
      tiles *= replicas > 1 ? std::max(1.0, 1.0 * grid[a] / shape[a]) : std::ceil(1.0 * grid[a] / shape[a]);
    const TileLoad load(one_replica, grid, shape, replicas, !parent);

    const double lists = tiles * (sizeof(grid::Tile) + load.tile_atoms * sizeof(grid::TileAtom) +
                                  load.images * sizeof(Vector3));
    const double indices = tiles * (8 * load.rows + 4 * load.tile_atoms * (load.tile_atoms + 1));
    const double per_tile = real * load.rows * (14 * points + load.rows);
    const int budget = parent ? (on_host ? 8 * host_thread_count() : 256) : 2048;
    const double workspace =
        on_host && !parent
            ? host_thread_count() * per_tile
            : std::min(tiles * per_tile, workspace_bytes(settings, "grid_integration.batch_mib", budget));
    const double cache = cache_values ? tiles * load.rows * points * real : 0;
    return Memory{lists + indices + workspace + cache, lists};
  });
}

Memory local_hamiltonian_memory(const Settings& settings, double points, double waves, double bands) {
  const double real = settings.real_bytes();
  const double own = std::ceil(bands / settings.ranks);
  const double box = 2 * real * points;
  // The sticks that a sphere touches, on a grid twice as wide, hold three times its waves.
  const double sticks = 2 * real * 3 * waves;
  const Memory common{1.5 * waves * (4 * real + 24), 1.5 * waves * 60};
  return common + largest(settings, [&](bool parent) {
           if (parent) return Memory{(device_is_host() ? 1.5 : 3.5) * box + 1.5 * sticks};
           if (device_is_host()) return Memory{2 * 64 / real * sticks};  // a band in each lane of a vector
           const double most =
               std::clamp(workspace_bytes(settings, "local_hamiltonian.batch_mib", 2048) / box, 2.0, 64.0);
           const double slots = std::min(most, own) + std::min(most, own / 2);
           return Memory{slots * (box + sticks) + 2 * box};
         });
}

}  // namespace miniapp::workloads
