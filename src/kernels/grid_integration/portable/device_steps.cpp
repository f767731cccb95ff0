#include "kernels/grid_integration/portable/device_steps.hpp"

#include "backends/launch_bounds.hpp"
#include "kernels/grid_integration/detail/tile_atom.hpp"

namespace miniapp::grid {

namespace {

constexpr int most_threads = 256;

int look_up_vector_length(const Context& context) {
  const int longest = backend::longest_vector();
  const int length = context.launch->get("grid_integration.vector_length", longest, 1, longest);
  require(Kokkos::has_single_bit(static_cast<unsigned>(length)),
          "launch parameter grid_integration.vector_length is ", length, ", but must be a power of two");
  return length;
}

/// Each atom has a team, whose threads share out the points of the patches that it reaches.
template <unsigned Stored, class Real>
void evaluate_atoms(const ExecutionSpace& space, int threads, const Tiles& tiles, const Batch<Real>& batch) {
  Kokkos::parallel_for(
      "miniapp::grid_integration::evaluate",
      backend::bounded_teams<most_threads>(space, batch.atom_count, threads),
      KOKKOS_LAMBDA(const Team& team) {
        const TileAtom tile_atom = tiles.atoms[batch.first_atom + team.league_rank()];
        const Tile tile = tiles.tiles[tile_atom.tile];
        const SpeciesTable species = tiles.species[tile_atom.species];
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, tiles.points), [&](int point) {
          if (has_patch(tile_atom.patches, point / patch_points))
            evaluate_atom<Stored, device_panel, double>(tiles, batch, tile, tile_atom, species, point);
        });
      });
}

template <class Real>
void expand(const ExecutionSpace& space, const Batch<Real>& batch, In matrix, double of_diagonal) {
  const std::int64_t rows = batch.dense_rows;
  Kokkos::deep_copy(space, View<Real*>(batch.dense, rows * rows), 0);
  constexpr int threads_per_block = 32;
  for_each_in_rows(
      "miniapp::grid_integration::expand", space, batch.block_count, threads_per_block,
      KOKKOS_LAMBDA(std::int64_t b, int first) {
        const PlacedBlock block = batch.blocks[b];
        for (int n = first; n < block.height * block.width; n += threads_per_block) {
          const int i = block.row + n / block.width, j = block.column + n % block.width;
          const auto element = static_cast<Real>((i == j ? of_diagonal : 1) * matrix[block.offset + n]);
          batch.dense[i * rows + j] = element;
          if (block.row != block.column) batch.dense[j * rows + i] = element;
        }
      });
}

/// Each atom has a vector of threads, whose sums are reduced by shuffles.
template <bool MetaGga, int HighestL, class Real>
void reduce_forces(const ExecutionSpace& space, int threads, int vector_length, const Tiles& tiles,
                   const Batch<Real>& batch, const ForceSums& sums) {
  using Totals = Sums<double, force_components>;
  constexpr int teams_at_once = HighestL == highest_l ? 0 : 3;
  using Teams = backend::BoundedTeams<most_threads, teams_at_once>;
  const int per_team = threads / vector_length;
  Kokkos::parallel_for(
      "miniapp::grid_integration::forces",
      Teams(space, divide_up(batch.atom_count, per_team), per_team, vector_length),
      KOKKOS_LAMBDA(const Team& team) {
        const int v = team.league_rank() * per_team + team.team_rank();
        if (v >= batch.atom_count) return;
        const TileAtom tile_atom = tiles.atoms[batch.first_atom + v];
        const Tile tile = tiles.tiles[tile_atom.tile];
        const SpeciesTable species = tiles.species[tile_atom.species];
        Totals totals;
        Kokkos::parallel_reduce(
            Kokkos::ThreadVectorRange(team, tiles.points),
            [&](int point, Totals& partial) {
              if (has_patch(tile_atom.patches, point / patch_points))
                add_atom_forces<MetaGga, device_panel, HighestL>(tiles, batch, tile, tile_atom, species,
                                                                 point, partial.value);
            },
            Kokkos::Sum<Totals>(totals));
        Kokkos::single(Kokkos::PerThread(team), [&] {
          for (int k = 0; k < force_components; ++k) sums.add(tile_atom.atom, k, totals[k]);
        });
      });
}

}  // namespace

template <class Real>
DeviceSteps<Real>::DeviceSteps(const Context& context, int patches_per_list)
    : m_space(context.space),
      m_team_size(context.launch->get("grid_integration.team_size", 128, 64, most_threads, 64)),
      m_vector_length(look_up_vector_length(context)) {
  constexpr GridShape default_tile{8, 8, 8};
  constexpr int point_multiple = 128;  // The dense products take up to this many points at a time.
  constexpr int default_batch_mib = 2048;
  this->arrangement = {.tile_shape = look_up_tile_shape(context, default_tile, point_multiple),
                       .panel = device_panel,
                       .fold = true,
                       .tile_per_thread = false,
                       .like_parent = false,
                       .batch_bytes = look_up_batch_bytes(context, default_batch_mib),
                       .patches_per_list = patches_per_list};
}

template <class Real>
void DeviceSteps<Real>::evaluate(const Batch<Real>& batch, unsigned parts) {
  with_parts(parts, [&](auto stored) {
    evaluate_atoms<decltype(stored)::value>(m_space, m_team_size, this->tiles, batch);
  });
}

template <class Real>
void DeviceSteps<Real>::load_matrix(const Batch<Real>& batch, In matrix, bool triangle) {
  if (batch.block_count > 0) expand(m_space, batch, matrix, triangle ? 0.5 : 1);
}

template <class Real>
void DeviceSteps<Real>::add_forces(const Batch<Real>& batch, bool meta_gga, const ForceSums& sums) {
  // The gradients of f and g orbitals cost registers even where they are not run, and few species have them.
  constexpr int usual_l = 2;
  auto reduce = reduce_forces<false, usual_l, Real>;
  if (this->tiles.top_l > usual_l) reduce = reduce_forces<false, highest_l, Real>;
  if (meta_gga) reduce = reduce_forces<true, highest_l, Real>;
  reduce(m_space, m_team_size, m_vector_length, this->tiles, batch, sums);
}

template class DeviceSteps<float>;
template class DeviceSteps<double>;

}  // namespace miniapp::grid
