#include "workloads/electronic/memory.hpp"

#include <algorithm>

#include "core/host_loops.hpp"
#include "math/lattice.hpp"

namespace miniapp::workloads {

namespace {

// A plan lists its tiles, and the atoms that reach each, in records of these sizes.
constexpr int tile_bytes = 56;
constexpr int tile_atom_bytes = 32;

std::vector<double> atoms_by_species(const Structure& structure) {
  std::vector<double> counts(structure.species.size());
  for (const Atom& atom : structure.atoms) ++counts[atom.species];
  return counts;
}

/// These counts are of what reaches the average tile, if the atoms are spread evenly.
struct TileLoad {
  TileLoad(const Structure& structure, GridShape grid, GridShape shape, double replicas, bool fold) {
    const Cell steps = grid_steps(structure.cell, grid);
    const double a = (shape[0] - 1) * norm(steps[0]), b = (shape[1] - 1) * norm(steps[1]),
                 c = (shape[2] - 1) * norm(steps[2]);
    const std::vector<double> atoms = atoms_by_species(structure);
    for (std::size_t s = 0; s < atoms.size(); ++s) {
      // `near` is the volume that lies within a cutoff of a box with sides a, b and c.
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
  return largest_over_variants(settings, [&](bool parent) {
    // These are the default tiles of docs/launch-parameters.md.
    constexpr GridShape parent_tile{4, 4, 4}, cpu_tile{4, 8, 8}, gpu_tile{8, 8, 8};
    const GridShape shape = parent ? parent_tile : (on_host ? cpu_tile : gpu_tile);
    const auto points = static_cast<double>(point_count(shape));
    double tiles = replicas / settings.ranks;
    for (int a = 0; a < 3; ++a)
      tiles *= replicas > 1 ? std::max(1.0, 1.0 * grid[a] / shape[a]) : std::ceil(1.0 * grid[a] / shape[a]);
    const TileLoad load(one_replica, grid, shape, replicas, !parent);

    const double lists =
        tiles * (tile_bytes + load.tile_atoms * tile_atom_bytes + load.images * sizeof(Vector3));
    // A tile has an index for each row, and one for each of the n (n + 1) / 2 pairs of its n atoms.
    constexpr int index_bytes = 8;
    const double indices =
        tiles * (index_bytes * load.rows + index_bytes / 2.0 * load.tile_atoms * (load.tile_atoms + 1));
    constexpr int reals_per_orbital_point = 14;
    const double per_tile = real * load.rows * (reals_per_orbital_point * points + load.rows);
    constexpr int parent_mib_per_thread = 8, parent_gpu_mib = 256, default_mib = 2048;
    const int budget =
        parent ? (on_host ? parent_mib_per_thread * host_thread_count() : parent_gpu_mib) : default_mib;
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
  constexpr int stick_points_per_wave = 3;
  const double sticks = 2 * real * stick_points_per_wave * waves;
  // Every variant keeps tables with an entry for each plane wave.
  constexpr int reals_per_wave = 4, other_bytes_per_wave = 24, host_bytes_per_wave = 60;
  const Memory common{coefficients_per_wave * waves * (reals_per_wave * real + other_bytes_per_wave),
                      coefficients_per_wave * waves * host_bytes_per_wave};
  return common + largest_over_variants(settings, [&](bool parent) {
           constexpr double parent_cpu_boxes = 1.5, parent_gpu_boxes = 3.5;
           if (parent)
             return Memory{(device_is_host() ? parent_cpu_boxes : parent_gpu_boxes) * box +
                           coefficients_per_wave * sticks};
           // On a CPU, each of the two plans has a band in each lane of a vector.
           constexpr int vector_bytes = 64;
           if (device_is_host()) return Memory{2 * vector_bytes / real * sticks};
           constexpr int default_mib = 2048;
           constexpr double fewest_slots = 2, default_slots = 64;
           const double most =
               std::clamp(workspace_bytes(settings, "local_hamiltonian.batch_mib", default_mib) / box,
                          fewest_slots, default_slots);
           const double slots = std::min(most, own) + std::min(most, own / 2);
           return Memory{slots * (box + sticks) + 2 * box};
         });
}

}  // namespace miniapp::workloads
