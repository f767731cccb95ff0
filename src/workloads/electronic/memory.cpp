#include "workloads/electronic/memory.hpp"

#include <algorithm>

#include "comm/transport.hpp"
#include "core/host_loops.hpp"
#include "math/grid_division.hpp"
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

/// The result is the volume that an ellipsoid with these semi-axes sweeps as its centre moves through a box.
double volume_near_box(const Vector3& sides, const Vector3& reach) {
  double swept = sides[0] * sides[1] * sides[2] + 4 * pi * reach[0] * reach[1] * reach[2] / 3;
  for (int a = 0; a < 3; ++a) {
    const int b = (a + 1) % 3, c = (a + 2) % 3;
    swept += 2 * reach[a] * sides[b] * sides[c] + pi * sides[a] * reach[b] * reach[c];
  }
  return swept;
}

/// These counts are of what reaches the average tile, if the atoms are spread evenly.
struct TileLoad {
  TileLoad(const Structure& structure, GridShape grid, GridShape shape, double replicas, bool fold) {
    const Cell steps = grid_steps(structure.cell, grid);
    Vector3 sides{};
    for (int a = 0; a < 3; ++a) sides[a] = (shape[a] - 1) * norm(steps[a]);
    const std::vector<double> atoms = atoms_by_species(structure);
    for (std::size_t s = 0; s < atoms.size(); ++s) {
      const double r = structure.species[s].cutoff();
      const double reaching = atoms[s] * volume_near_box(sides, {r, r, r}) / volume(structure.cell);
      const double counted = fold ? std::min(reaching, atoms[s] * replicas) : reaching;
      images += reaching;
      tile_atoms += counted;
      rows += counted * structure.species[s].orbitals();
      all_rows += (fold ? atoms[s] * replicas : reaching * static_cast<double>(point_count(grid))) *
                  structure.species[s].orbitals();
    }
  }

  double images = 0, tile_atoms = 0, rows = 0;
  double all_rows = 0;  ///< No more than this many different rows reach all the tiles.
};

}  // namespace

double waves_within(const Cell& cell, double cutoff) {
  return std::max(1.0, volume(cell) * std::pow(2 * cutoff, 1.5) / (6 * pi * pi));
}

double sticks_within(const Cell& cell, double cutoff) {
  return std::max(1.0, norm(cross(cell[1], cell[2])) * cutoff / (2 * pi));
}

BandSizes::BandSizes(const Cell& cell, GridShape grid, double cutoff, double bands_of_group,
                     int members_of_group)
    : points(1.0 * divide_up(grid[0], members_of_group) * grid[1] * grid[2]),
      waves(waves_within(cell, cutoff) / members_of_group),
      bands(bands_of_group),
      stick_points(grid[0] * sticks_within(cell, cutoff) / members_of_group),
      members(members_of_group) {}

LargestPart::LargestPart(const Structure& one_replica, GridShape grid, GridShape replicas, int ranks,
                         Sampling sampling) {
  const Cell steps = grid_steps(one_replica.cell, grid);
  Structure empty;
  for (int a = 0; a < 3; ++a) {
    empty.cell[a] = replicas[a] * one_replica.cell[a];
    grid[a] *= replicas[a];
  }
  const auto points_in = [](const GridBox& one) {
    return 1.0 * one.extents[0] * one.extents[1] * one.extents[2];
  };
  const GridDivision division(empty, grid, ranks);
  const GridBox largest = std::ranges::max(division.boxes(), {}, points_in);
  for (std::int64_t rank = 0; GridBox common : division.boxes()) {
    const std::int64_t first = std::max<std::int64_t>(common.first[0], grid[0] * rank / ranks);
    const std::int64_t end =
        std::min<std::int64_t>(common.first[0] + common.extents[0], grid[0] * ++rank / ranks);
    common.extents[0] = static_cast<int>(std::max<std::int64_t>(end - first, 0));
    in_own_slab = std::min(in_own_slab, points_in(common));
  }
  box = largest.extents;
  points = points_in(largest);
  const double all_points = points_in({{}, grid});

  // The result is the share of the cell that lies within a radius of the box.
  const auto share_within = [&](double radius) {
    Vector3 sides{}, reach{};
    for (int a = 0; a < 3; ++a) {
      sides[a] = 1.0 * box[a] / grid[a];
      reach[a] = std::min((radius / norm(steps[a]) + 1) / grid[a], 1 - sides[a]);
    }
    double limit = 1;
    for (int a = 0; a < 3; ++a) limit *= std::min(1.0, sides[a] + 2 * reach[a]);
    return std::min(limit, volume_near_box(sides, reach));
  };
  const auto copies = static_cast<double>(point_count(replicas));
  const std::vector<double> atoms = atoms_by_species(one_replica);
  double all = 0;
  for (std::size_t s = 0; s < atoms.size(); ++s) {
    const Species& first = one_replica.species[s];
    const double own_blocks = copies * atoms[s] * std::pow(first.orbitals(), 2) / 2;
    all += own_blocks;
    held += own_blocks * share_within(first.cutoff());
    for (std::size_t t = 0; t < atoms.size(); ++t) {
      // Two atoms a distance d apart overlap within a ball of radius sqrt(reach^2 - d^2) / 2.
      const double reach = first.cutoff() + one_replica.species[t].cutoff();
      constexpr int shells = 16;
      double images = 0, images_in_box = 0;
      for (int shell = 0; shell < shells; ++shell) {
        const double inner = reach * shell / shells, outer = inner + reach / shells, d = (inner + outer) / 2;
        const double in_shell =
            4 * pi * (std::pow(outer, 3) - std::pow(inner, 3)) / 3 / volume(one_replica.cell);
        images += in_shell;
        images_in_box += in_shell * share_within(std::sqrt(reach * reach - d * d) / 2);
      }
      const double elements =
          copies * atoms[s] * first.orbitals() * atoms[t] * one_replica.species[t].orbitals() / 2;
      // At the Gamma point of a small cell a pair's block stands for several images, of which any may reach
      // the box.
      const double pairs = sampling == Sampling::gamma ? std::min(copies, images) : images;
      all += elements * pairs;
      held += elements * pairs * (1 - std::pow(std::max(0.0, 1 - images_in_box / images), images / pairs));
    }
  }
  owned = std::min(held, all * points / all_points);
}

Memory grid_integration_memory(const Settings& settings, const Structure& one_replica, GridShape grid,
                               GridShape replicas, bool cache_values, Sampling sampling) {
  const LargestPart part(one_replica, grid, replicas, settings.ranks, sampling);
  // Every rank lists all the atoms several times, and has a buffer for each way that blocks travel.
  constexpr int bytes_per_atom = 250;
  const auto copies = static_cast<double>(point_count(replicas));
  const Memory of_part{2 * part.exchanged_bytes(),
                       bytes_per_atom * copies * static_cast<double>(one_replica.atoms.size())};
  const bool on_host = device_is_host();
  const double real = settings.real_bytes();
  return of_part + largest_over_variants(settings, [&](bool parent) {
           // These are the default tiles of docs/launch-parameters.md.
           constexpr GridShape parent_tile{4, 4, 4}, cpu_tile{4, 8, 8}, gpu_tile{8, 8, 8};
           const GridShape shape = parent ? parent_tile : (on_host ? cpu_tile : gpu_tile);
           const auto points = static_cast<double>(point_count(shape));
           double tiles = 1;
           for (int a = 0; a < 3; ++a) tiles *= divide_up(part.box[a], shape[a]);
           const TileLoad load(one_replica, grid, shape, copies, !parent && sampling == Sampling::gamma);

           const double lists =
               tiles * (tile_bytes + load.tile_atoms * tile_atom_bytes + load.images * sizeof(Vector3));
           // A tile has an index for each row, and one for each of the n (n + 1) / 2 pairs of its n atoms.
           constexpr int index_bytes = 8;
           // On a GPU, each patch of points may also list the rows, and each has a place in its region's
           // matrix.
           constexpr int patch_points = 64;
           const bool patches = !parent && !on_host;
           const double listed_bytes = patches ? sizeof(std::uint16_t) * (points / patch_points + 1) : 0;
           constexpr double region_rows = 4096;
           const double region =
               patches ? real * std::pow(std::max(load.rows, std::min(region_rows, load.all_rows)), 2) : 0;
           const double indices = tiles * ((index_bytes + listed_bytes) * load.rows +
                                           index_bytes / 2.0 * load.tile_atoms * (load.tile_atoms + 1));
           constexpr int reals_per_orbital_point = 14;
           const double per_tile =
               real * load.rows * (reals_per_orbital_point * points + (patches ? 0 : load.rows));
           constexpr int parent_mib_per_thread = 8, parent_gpu_mib = 256, default_mib = 2048;
           const int budget = parent
                                  ? (on_host ? parent_mib_per_thread * host_thread_count() : parent_gpu_mib)
                                  : default_mib;
           const double workspace =
               on_host && !parent ? host_thread_count() * per_tile
                                  : std::min(tiles * per_tile,
                                             workspace_bytes(settings, "grid_integration.batch_mib", budget));
           const double cache = cache_values ? tiles * load.rows * points * real : 0;
           return Memory{lists + indices + workspace + region + cache, lists};
         });
}

Memory local_hamiltonian_memory(const Settings& settings, const BandSizes& own) {
  const double real = settings.real_bytes();
  const double box = 2 * real * own.points;
  // Divided sticks are also held as they travel, and plane by plane.
  const double sticks = (own.members > 1 ? 3 : 1) * 2 * real * own.stick_points;
  // Every variant keeps tables with an entry for each plane wave.
  constexpr int reals_per_wave = 4, other_bytes_per_wave = 24, host_bytes_per_wave = 60;
  const Memory common{coefficients_per_wave * own.waves * (reals_per_wave * real + other_bytes_per_wave),
                      coefficients_per_wave * own.waves * host_bytes_per_wave};
  return common + largest_over_variants(settings, [&](bool parent) {
           constexpr double parent_cpu_boxes = 1.5, parent_gpu_boxes = 3.5;
           if (parent)
             return Memory{(device_is_host() ? parent_cpu_boxes : parent_gpu_boxes) * box +
                           coefficients_per_wave * sticks};
           // On a CPU a batch fills a vector if the bands make four such batches, and otherwise half of one.
           constexpr int vector_bytes = 64, least_batches = 4;
           const auto on_cpu = [&](double slots) {
             const double lanes = vector_bytes / real;
             return slots >= least_batches * lanes ? lanes : std::clamp(slots, 2.0, lanes / 2);
           };
           if (device_is_host()) return Memory{(on_cpu(own.bands) + on_cpu(own.bands / 2)) * sticks};
           constexpr int default_mib = 2048;
           constexpr double fewest_slots = 2, default_slots = 64;
           const double most =
               std::clamp(workspace_bytes(settings, "local_hamiltonian.batch_mib", default_mib) / box,
                          fewest_slots, default_slots);
           const double slots = std::min(most, own.bands) + std::min(most, own.bands / 2);
           // Only the occupied half of a slot's rows is stored.
           return Memory{slots * (box / 2 + sticks) + 2 * box};
         });
}

double bytes_to_transform(const BandSizes& own, bool real, int real_bytes) {
  const double slots = real ? std::ceil(own.bands / 2) : own.bands;
  return bytes_to_spread(2 * real_bytes * slots * own.stick_points, own.members);
}

int members_of_band_group(const Settings& settings, std::int64_t bands, int planes,
                          const std::function<Memory(int members)>& memory_with) {
  const int ranks = settings.ranks;
  if (ranks == 1) return 1;
  std::vector<int> choices;
  for (int members = 1; members <= ranks; ++members) {
    if (ranks % members == 0 && ranks / members <= bands && (members <= planes || choices.empty()))
      choices.push_back(members);
  }
  const auto bytes_with = [&](int members) {
    const Memory memory = memory_with(members);
    return memory.device + memory.host;
  };
  // The fewest members will do with which a rank takes little more than its even share of the whole.
  constexpr double allowed_ratio = 1.4, little_of_a_core = 1e8, little_of_a_gpu = 16e9;
  const double negligible_bytes = device_is_host() ? little_of_a_core : little_of_a_gpu;
  const double least = bytes_with(std::ranges::min(choices, {}, bytes_with));
  const int chosen = *std::ranges::find_if(choices, [&](int members) {
    return bytes_with(members) <= std::max(allowed_ratio * least, negligible_bytes);
  });
  const int members = settings.launch->get("local_hamiltonian.band_group_ranks", chosen, 1, ranks);
  require(ranks % members == 0, "launch parameter local_hamiltonian.band_group_ranks is ", members,
          ", which does not divide ", ranks, " ranks");
  return members;
}

}  // namespace miniapp::workloads
