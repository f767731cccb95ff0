#pragma once

// A block evaluates the orbitals that reach one patch straight into shared memory. Its warps then multiply
// strips of the matrix into them, which they read from its blocks into registers.

#include "kernels/grid_integration/cuda/tensor_cores.hpp"
#include "kernels/grid_integration/portable/device_steps.hpp"

namespace miniapp::grid {

constexpr int strip_rows = 2 * mma_rows;
constexpr int lane_rows = 4;  ///< A lane has rows g + 8 r of a strip.
constexpr int blocks_of_points = patch_points / mma_columns;

/// Row g + 8 r and point 8 n + 2 q + c have the sum [r / 2][n][r % 2 * 2 + c].
template <class Real>
using StripSums = Real[2][blocks_of_points][4];

template <class Real>
struct PatchArguments {
  Tiles tiles;
  Batch<Real> batch;
  const Real* stored;  ///< Unless it is null, the orbitals are copied from here.
  const double* matrix;
  int capacity;  ///< Shared memory has places for this many rows.
};

template <class Real>
class Patch {
 public:
  static constexpr int pitch = patch_points + 32 / sizeof(Real);  ///< The padding avoids bank conflicts.
  static constexpr int bytes_per_row = pitch * sizeof(Real) + sizeof(RowOwner) + sizeof(std::uint16_t);

  __device__ Patch(const PatchArguments<Real>& arguments, char* shared)
      : tiles(arguments.tiles),
        tile(tiles.tiles[arguments.batch.first_tile + blockIdx.y]),
        list(tiles.row_list(arguments.batch.first_tile + blockIdx.y, blockIdx.x)),
        first_point(blockIdx.x * patch_points),
        start(arguments.batch.start(tiles, tile)),
        values(reinterpret_cast<Real*>(shared)),
        owners(reinterpret_cast<RowOwner*>(values + arguments.capacity * pitch)),
        m_arguments(arguments),
        m_first_rows(reinterpret_cast<std::uint16_t*>(owners + arguments.capacity)) {}

  const Tiles& tiles;
  Tile tile;
  RowList list;
  int first_point;
  std::int64_t start;
  Real* values;  ///< [place][point]
  RowOwner* owners;
  Lane lane;

  /// `count` of the listed rows fill the places from `at` on, and zeros follow up to a multiple of
  /// `mma_depth`.
  __device__ void fill(int first, int count, int at) {
    __shared__ int atoms;
    if (threadIdx.x == 0) atoms = 0;
    __syncthreads();
    const int padded = round_up(count, mma_depth);
    for (int n = threadIdx.x; n < padded; n += blockDim.x) {
      const RowOwner owner = owners[at + n] = tiles.owner(tile, list.rows[first + min(n, count - 1)]);
      if (n < count && (n == 0 || owner.orbital == 0)) m_first_rows[atomicAdd(&atoms, 1)] = at + n;
    }
    for (int n = count * pitch + threadIdx.x; n < padded * pitch; n += blockDim.x) values[at * pitch + n] = 0;
    __syncthreads();
    m_arguments.stored ? copy(first, count, at) : evaluate(atoms, at, at + count);
    __syncthreads();
  }

  /// The sums gain the terms of the places in steps `first` to `end`, of `mma_depth` places each. Where
  /// partly(step), only share(r, place) of an element counts. Unless needed(step), the upper half of the
  /// strip has no terms. The matrix is looked up `Stages` - 1 steps ahead.
  template <int Stages, class Partly, class Share, class Needed>
  __device__ void multiply(StripSums<Real>& sums, const RowOwner (&rows)[lane_rows], int first, int end,
                           const Partly& partly, const Share& share, const Needed& needed) const {
    constexpr int count = 2 * lane_rows, queued = Stages - 2;
    const auto place_of = [&](int step, int n) {
      return step * mma_depth + n / lane_rows * group_lanes + lane.q;
    };
    // This stays in a register. The compiler would otherwise work it out again for each element.
    const std::int64_t* blocks = tiles.pair_offsets + tile.first_pair;
    asm("" : "+l"(blocks));
    Element found[count];
    double queue[queued][count];
    for (int step = first - Stages + 1; step < end; ++step) {
      Real elements[count];
#pragma unroll
      for (int n = 0; n < count; ++n) {
        elements[n] = static_cast<Real>(queue[0][n]);
        for (int later = 1; later < queued; ++later) queue[later - 1][n] = queue[later][n];
      }
      if (step + queued >= first && step + queued < end) {
#pragma unroll
        for (int n = 0; n < count; ++n)
          queue[queued - 1][n] =
              found[n].block < 0
                  ? 0
                  : __ldg(m_arguments.matrix + (found[n].block + static_cast<unsigned>(found[n].within)));
      }
      if (step + queued + 1 < end) {
#pragma unroll
        for (int n = 0; n < count; ++n)
          found[n] = Tiles::element(blocks, rows[n % lane_rows], owners[place_of(step + queued + 1, n)]);
      }
      if (step < first) continue;
      if (partly(step)) {
#pragma unroll
        for (int n = 0; n < count; ++n) elements[n] *= share(n % lane_rows, place_of(step, n));
      }
      const auto left = [&](int half) {
        return Left<Real>([&](int part) { return elements[part / 2 * lane_rows + 2 * half + part % 2]; });
      };
      const Left<Real> lefts[] = {left(0), left(1)};
      const Real* from = values + place_of(step, 0) * pitch + lane.g;
      const auto add_from = [&](int first_half) {
#pragma unroll
        for (int n = 0; n < blocks_of_points; ++n) {
          const Right<Real> right(
              [&](int part) { return from[part * group_lanes * pitch + n * mma_columns]; });
          for (int half = first_half; half < 2; ++half) multiply_add(sums[half][n], lefts[half], right);
        }
      };
      needed(step) ? add_from(0) : add_from(1);
    }
  }

 private:
  __device__ void copy(int first, int count, int at) {
    const int point = 2 * lane.number;
#pragma unroll 8
    for (int n = lane.warp; n < count; n += blockDim.x / warp_threads) {
      const Real* from =
          m_arguments.stored + start + place<device_panel>(tile, list.rows[first + n], first_point + point);
      *reinterpret_cast<Two<Real>*>(values + (at + n) * pitch + point) =
          *reinterpret_cast<const Two<Real>*>(from);
    }
  }

  /// The warps take turns at the atoms. Their lanes first look up one each, so that those loads overlap.
  __device__ void evaluate(int atoms, int first_place, int end_place) {
    const int warps = blockDim.x / warp_threads;
    constexpr int halves = patch_points / warp_threads;
    const int point = lane.warp % halves * warp_threads + lane.number, turn = warps / halves;
    double offset[3];
    for (int a = 0; a < 3; ++a) offset[a] = tiles.point_offsets[a * tiles.points + first_point + point];
    for (int first = lane.warp / halves; first < atoms; first += turn * warp_threads) {
      const int own_place = m_first_rows[min(first + lane.number * turn, atoms - 1)];
      const RowOwner owner = owners[own_place];
      const TileAtom own = tiles.atoms[tile.first_atom + owner.tile_atom];
      const Vector3 own_image = tiles.images[own.first_image];
      for (int n = 0; n < warp_threads && first + n * turn < atoms; ++n) {
        const auto of_atom = [&](auto value) { return __shfl_sync(all_lanes, value, n); };
        const SpeciesTable species = tiles.species[of_atom(own.species)];
        const int top = of_atom(own_place - owner.orbital);
        const auto add_image = [&](const Vector3& image, bool first_image) {
          const double d[3] = {image[0] + offset[0], image[1] + offset[1], image[2] + offset[2]};
          for_each_orbital<0>(species, d, [&](int row, const Orbital<double>& orbital) {
            if (top + row < first_place || top + row >= end_place) return;
            Real& value = values[(top + row) * pitch + point];
            value = static_cast<Real>(first_image ? orbital.value : orbital.value + value);
          });
        };
        add_image({of_atom(own_image[0]), of_atom(own_image[1]), of_atom(own_image[2])}, true);
        for (int image = 1, images = of_atom(own.images); image < images; ++image)
          add_image(tiles.images[of_atom(own.first_image) + image], false);
      }
    }
  }

  const PatchArguments<Real>& m_arguments;
  std::uint16_t* m_first_rows;  ///< Each atom that is being evaluated has its first place here.
};

}  // namespace miniapp::grid
