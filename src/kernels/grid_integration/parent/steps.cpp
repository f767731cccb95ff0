// The parent variant has ABACUS's algorithm. Tiles are its "big grids" of 4 x 4 x 4 points, and each periodic
// image has its own rows. Orbitals go to global memory as [point][row], and each pair of images is a small
// product of its own.

#include "kernels/grid_integration/detail/steps.hpp"

#include "backends/launch_bounds.hpp"
#include "backends/sub_group.hpp"
#include "kernels/grid_integration/detail/tile_atom.hpp"
#include "kernels/grid_integration/parent/pairs.hpp"

namespace miniapp::grid {

namespace {

using namespace parent;

/// The force and stress kernels reduce by shuffles alone: a team is one thread whose vector is one warp.
/// A device with narrower sub-groups takes the lanes in several passes.
constexpr int warp_width = backend::sub_group_size;

TeamPolicy one_warp_teams(const ExecutionSpace& space, std::int64_t count) {
  return {space, static_cast<int>(count), 1, backend::longest_vector()};
}

template <class Real>
std::int64_t points_in(const Batch<Real>& batch) {
  return std::int64_t{batch.tile_count} * tile_points;
}

/// In a launch over points, each team works on one Point.
template <class Real>
struct Point {
  KOKKOS_FUNCTION Point(const Tiles& tiles, const Batch<Real>& batch, const Team& team)
      : tile(tiles.tiles[batch.first_tile + team.league_rank() / tile_points]),
        number(team.league_rank() % tile_points),
        start(batch.start(tiles, tile) + place<1>(tile, 0, number)) {}

  const Tile& tile;
  int number;
  std::int64_t start;  ///< The point's rows start here.
};

template <unsigned Stored, class Real>
void evaluate_points(const ExecutionSpace& space, const Tiles& tiles, const Batch<Real>& batch) {
  Kokkos::parallel_for(
      "miniapp::grid_integration::parent::evaluate",
      backend::bounded_teams<block_threads>(space, points_in(batch), block_threads),
      KOKKOS_LAMBDA(const Team& team) {
        const Point<Real> point(tiles, batch, team);
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, point.tile.atoms), [&](int v) {
          const TileAtom& tile_atom = tiles.atoms[point.tile.first_atom + v];
          evaluate_atom<Stored, 1, double>(tiles, batch, point.tile, tile_atom,
                                           tiles.species[tile_atom.species], point.number);
        });
      });
}

template <class Real>
void scale_points(const ExecutionSpace& space, const Tiles& tiles, const Batch<Real>& batch, Weights weights,
                  const Real* in, Real* out) {
  Kokkos::parallel_for(
      "miniapp::grid_integration::parent::scale", teams(space, points_in(batch), block_threads),
      KOKKOS_LAMBDA(const Team& team) {
        const Point<Real> point(tiles, batch, team);
        const auto weight = static_cast<Real>(weights(tiles, point.tile, point.number));
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, point.tile.rows),
                             [&](int row) { out[point.start + row] = weight * in[point.start + row]; });
      });
}

template <class Real>
void dot_points(const ExecutionSpace& space, const Tiles& tiles, const Batch<Real>& batch, const Real* left,
                const Real* right, double* field) {
  Kokkos::parallel_for(
      "miniapp::grid_integration::parent::dot", teams(space, points_in(batch), block_threads),
      KOKKOS_LAMBDA(const Team& team) {
        const Point<Real> point(tiles, batch, team);
        double total = 0;
        Kokkos::parallel_reduce(
            Kokkos::TeamThreadRange(team, point.tile.rows),
            [&](int row, double& sum) { sum += double{left[point.start + row]} * right[point.start + row]; },
            total);
        const std::int64_t index = tiles.field_index(point.tile, point.number);
        if (team.team_rank() == 0 && index >= 0) Kokkos::atomic_add(field + index, total);
      });
}

/// `g` receives one orbital's contribution to the force at one point.
template <class Real>
KOKKOS_INLINE_FUNCTION void force_term(const Batch<Real>& batch, bool meta_gga, std::int64_t at,
                                       double (&g)[3]) {
  for (int a = 0; a < 3; ++a) {
    g[a] = double{batch.products[0][at]} * batch.orbitals[1 + a][at];
    for (int c = 0; c < 3 && meta_gga; ++c)
      g[a] += double{batch.products[1 + c][at]} * batch.orbitals[hessian_component(a, c)][at];
  }
}

/// Each image has a warp, which loops over the points with its lanes over the atom's orbitals.
template <class Real>
void reduce_forces(const ExecutionSpace& space, const Tiles& tiles, const Batch<Real>& batch, bool meta_gga,
                   const ForceSums& sums) {
  Kokkos::parallel_for(
      "miniapp::grid_integration::parent::force", one_warp_teams(space, batch.atom_count),
      KOKKOS_LAMBDA(const Team& team) {
        const TileAtom& tile_atom = tiles.atoms[batch.first_atom + team.league_rank()];
        const Tile& tile = tiles.tiles[tile_atom.tile];
        Sums<double, 3> total;
        Kokkos::parallel_reduce(
            Kokkos::ThreadVectorRange(team, tile_atom.orbitals),
            [&](int i, Sums<double, 3>& sum) {
              for (int point = 0; point < tile_points; ++point) {
                double g[3];
                force_term(batch, meta_gga,
                           batch.start(tiles, tile) + place<1>(tile, tile_atom.row + i, point), g);
                for (int a = 0; a < 3; ++a) sum[a] += g[a];
              }
            },
            Kokkos::Sum<Sums<double, 3>>(total));
        Kokkos::single(Kokkos::PerThread(team), [&] {
          for (int a = 0; a < 3; ++a) sums.add(tile_atom.atom, a, total[a]);
        });
      });
}

/// Each point has a warp, which loops over the images with its lanes over an atom's orbitals. On a GPU, all
/// the warps add to the same row.
template <class Real>
void reduce_stress(const ExecutionSpace& space, const Tiles& tiles, const Batch<Real>& batch, bool meta_gga,
                   const ForceSums& sums) {
  Kokkos::parallel_for(
      "miniapp::grid_integration::parent::stress", one_warp_teams(space, points_in(batch)),
      KOKKOS_LAMBDA(const Team& team) {
        const Point<Real> point(tiles, batch, team);
        const TileAtom* atoms = tiles.atoms + point.tile.first_atom;
        Sums<double, stress_components> total;
        Kokkos::parallel_reduce(
            Kokkos::ThreadVectorRange(team, warp_width),
            [&](int lane, Sums<double, stress_components>& sum) {
              for (int v = 0; v < point.tile.atoms; ++v) {
                double d[3];
                tiles.displacement(atoms[v].first_image, point.number, d);
                for (int i = lane; i < atoms[v].orbitals; i += warp_width) {
                  double g[3];
                  force_term(batch, meta_gga, point.start + atoms[v].row + i, g);
                  add_outer_product(sum.value, g, d);
                }
              }
            },
            Kokkos::Sum<Sums<double, stress_components>>(total));
        // CPU threads would only queue for one row, and ABACUS's do not share one.
        const int row = on_host ? atoms[0].atom : 0;
        Kokkos::single(Kokkos::PerThread(team), [&] {
          for (int k = 0; k < stress_components; ++k) sums.add(row, 3 + k, total[k]);
        });
      });
}

template <class Real>
class ParentSteps final : public Steps<Real> {
  using Steps<Real>::tiles;

 public:
  explicit ParentSteps(const Context& context) : m_space(context.space) {
    constexpr int host_mib_per_thread = 8, device_mib = 256;
    this->arrangement = {.tile_shape = {tile_side, tile_side, tile_side},
                         .panel = 1,
                         .fold = false,
                         .tile_per_thread = false,
                         .like_parent = true,
                         .batch_bytes = look_up_batch_bytes(
                             context, on_host ? host_mib_per_thread * m_space.concurrency() : device_mib)};
  }

  Variant variant() const override { return Variant::parent; }

  void evaluate(const Batch<Real>& batch, unsigned parts) override {
    with_parts<true>(parts,
                     [&](auto stored) { evaluate_points<decltype(stored)::value>(m_space, tiles, batch); });
  }

  void add_matrix(const Batch<Real>& batch, int component, Weights weights, Out matrix) override {
    scale_points(m_space, tiles, batch, weights, batch.orbitals[component], batch.products[0]);
    integrate_pairs<Real>(m_space, tiles, batch, batch.products[0], batch.orbitals[component], matrix.data());
  }

  void add_field(const Batch<Real>& batch, int component, In matrix, Out field) override {
    apply(batch, component, matrix, batch.products[0], true);
    dot_points(m_space, tiles, batch, batch.products[0], batch.orbitals[component], field.data());
  }

  void multiply(const Batch<Real>& batch, int component, In matrix, Weights weights) override {
    apply(batch, component, matrix, batch.products[component], false);
    scale_points(m_space, tiles, batch, weights, batch.products[component], batch.products[component]);
  }

  void add_forces(const Batch<Real>& batch, bool meta_gga, const ForceSums& sums) override {
    reduce_forces(m_space, tiles, batch, meta_gga, sums);
    reduce_stress(m_space, tiles, batch, meta_gga, sums);
  }

 private:
  void apply(const Batch<Real>& batch, int component, In matrix, Real* out, bool upper) {
    Kokkos::deep_copy(m_space, View<Real*>(out, batch.row_count * tile_points), 0);
    multiply_pairs<Real>(m_space, tiles, batch, batch.orbitals[component], matrix.data(), out, upper);
  }

  ExecutionSpace m_space;
};

}  // namespace

template <class Real>
std::unique_ptr<Steps<Real>> make_parent_steps(const Context& context) {
  return std::make_unique<ParentSteps<Real>>(context);
}

template std::unique_ptr<Steps<float>> make_parent_steps(const Context&);
template std::unique_ptr<Steps<double>> make_parent_steps(const Context&);

}  // namespace miniapp::grid
