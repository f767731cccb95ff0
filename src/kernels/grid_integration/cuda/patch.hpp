#pragma once

// A block evaluates the orbitals that reach one patch straight into shared memory. Its warps then multiply
// strips of the matrix into them, which they read straight into registers.

#include "kernels/grid_integration/cuda/tensor_cores.hpp"
#include "kernels/grid_integration/portable/device_steps.hpp"

namespace miniapp::grid {

constexpr int blocks_of_points = patch_points / mma_columns;
constexpr int lane_rows = 2;  ///< A lane has this many of the `mma_rows` rows of a strip.

template <class Real>
struct PatchArguments {
  Tiles tiles;
  Batch<Real> batch;
  const Real* stored;  ///< Unless it is null, the orbitals are copied from here.
  int capacity;        ///< Shared memory has places for this many rows.
};

template <class Real>
class Patch {
 public:
  static constexpr int pitch = patch_points + 32 / sizeof(Real);  ///< The padding avoids bank conflicts.
  static constexpr int bytes_per_row =
      pitch * sizeof(Real) + sizeof(RowOwner) + sizeof(int) + sizeof(std::uint16_t);

  __device__ Patch(const PatchArguments<Real>& arguments, char* shared)
      : tiles(arguments.tiles),
        tile(tiles.tiles[arguments.batch.first_tile + blockIdx.y]),
        list(tiles.row_list(arguments.batch.first_tile + blockIdx.y, blockIdx.x)),
        first_point(blockIdx.x * patch_points),
        start(arguments.batch.start(tiles, tile)),
        values(reinterpret_cast<Real*>(shared)),
        owners(reinterpret_cast<RowOwner*>(values + arguments.capacity * pitch)),
        dense_rows(reinterpret_cast<int*>(owners + arguments.capacity)),
        m_arguments(arguments),
        m_first_rows(reinterpret_cast<std::uint16_t*>(dense_rows + arguments.capacity)) {}

  const Tiles& tiles;
  Tile tile;
  RowList list;
  int first_point;
  std::int64_t start;
  Real* values;  ///< [place][point]
  RowOwner* owners;
  int* dense_rows;
  Lane lane;

  /// `count` of the listed rows fill the places from `at` on, and zeros follow up to a multiple of
  /// `mma_depth`.
  __device__ void fill(int first, int count, int at) {
    __shared__ int atoms;
    if (threadIdx.x == 0) atoms = 0;
    __syncthreads();
    const int padded = round_up(count, mma_depth);
    for (int n = threadIdx.x; n < padded; n += blockDim.x) {
      const int row = list.rows[first + min(n, count - 1)];
      const RowOwner owner = owners[at + n] = tiles.owner(tile, row);
      dense_rows[at + n] = tiles.dense_rows[tile.first_row + row];
      if (n < count && (n == 0 || owner.orbital == 0)) m_first_rows[atomicAdd(&atoms, 1)] = at + n;
    }
    for (int n = count * pitch + threadIdx.x; n < padded * pitch; n += blockDim.x) values[at * pitch + n] = 0;
    __syncthreads();
    m_arguments.stored ? copy(first, count, at) : evaluate(atoms, at, at + count);
    __syncthreads();
  }

  /// A lane has rows g + 8 r of a strip, and `rows` holds their rows of the dense matrix. Its point
  /// 8 n + 2 q + c has the sum [n][2 r + c].
  ///
  /// The sums gain the terms of the places in steps `first` to `end`, of `mma_depth` places each. With
  /// `Triangle`, row r stops at place `diagonal` + 8 r. The matrix is read `Slots` - 1 steps early.
  template <int Slots, bool Triangle>
  __device__ void multiply(Real (&sums)[blocks_of_points][4], const int (&rows)[lane_rows], int first,
                           int end, int diagonal = 0) const {
    const Real* columns[lane_rows];
    for (int r = 0; r < lane_rows; ++r) {
      columns[r] = m_arguments.batch.dense + rows[r];
      asm("" : "+l"(columns[r]));  // The compiler would otherwise work it out again for each element.
    }
    Real elements[Slots][2][lane_rows];
    const auto read = [&](int step, int slot) {
#pragma unroll
      for (int part = 0; part < 2; ++part) {
        const unsigned row_start = dense_rows[min(step, end - 1) * mma_depth + part * group_lanes + lane.q] *
                                   m_arguments.batch.dense_rows;
#pragma unroll
        for (int r = 0; r < lane_rows; ++r) elements[slot][part][r] = __ldcg(columns[r] + row_start);
      }
    };
#pragma unroll
    for (int slot = 0; slot < Slots - 1; ++slot) read(first + slot, slot);
    for (int step = first; step < end;) {
#pragma unroll
      for (int slot = 0; slot < Slots; ++slot, ++step) {
        if (slot > 0 && step >= end) break;
        read(step + Slots - 1, (slot + Slots - 1) % Slots);
        __syncwarp();
        if (Triangle && step * mma_depth >= diagonal - lane.g) {
#pragma unroll
          for (int n = 0; n < 2 * lane_rows; ++n) {
            if (step * mma_depth + n % 2 * group_lanes + lane.q > diagonal + n / 2 * mma_rows / 2)
              elements[slot][n % 2][n / 2] = 0;
          }
        }
        const Left<Real> left([&](int part) { return elements[slot][part / 2][part % 2]; });
        const Real* from = values + (step * mma_depth + lane.q) * pitch + lane.g;
#pragma unroll
        for (int n = 0; n < blocks_of_points; ++n) {
          const Right<Real> right(
              [&](int part) { return from[part * group_lanes * pitch + n * mma_columns]; });
          multiply_add(sums[n], left, right);
        }
      }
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
        __builtin_assume(__isGlobal(species.splines));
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
