#pragma once

#include "backends/sub_group.hpp"
#include "kernels/grid_integration/detail/steps.hpp"

namespace miniapp::grid {

/// A row is stored in runs of this many points, which a sub-group reads side by side.
constexpr int device_panel = backend::sub_group_size;

/// Two neighbouring numbers move in one instruction.
template <class Real>
struct alignas(2 * sizeof(Real)) Two {
  Real value[2];
};

struct Corner {
  int top, left;
};

/// Squares cover the upper triangle of a tile's matrix, and are numbered from its last row and column. So the
/// padding is at the front, with the atoms that reach fewest points, and a square can leave out its first
/// rows.
KOKKOS_INLINE_FUNCTION Corner square_of(const Tile& tile, int number, int side) {
  int up = 0;
  while (number > up) number -= ++up;
  return {tile.rows - (up + 1) * side, tile.rows - (number + 1) * side};
}

KOKKOS_INLINE_FUNCTION int square_count(int rows, int side) {
  const int across = divide_up(rows, side);
  return across * (across + 1) / 2;
}

/// One word has the patches of a row of a square, and above them those of the column of the same number.
constexpr int column_bits = std::numeric_limits<Patches>::digits;
KOKKOS_FORCEINLINE_FUNCTION unsigned patches_in_square(const Tiles& tiles, const Tile& tile, Corner corner,
                                                       int n) {
  return tiles.owner(tile, corner.top + n).patches | unsigned{tiles.owner(tile, corner.left + n).patches}
                                                         << column_bits;
}

/// On a GPU, the portable and native variants share every step but the dense products.
template <class Real>
class DeviceSteps : public Steps<Real> {
 public:
  DeviceSteps(const Context& context, int patches_per_list);

  void evaluate(const Batch<Real>& batch, unsigned parts) override;
  /// With `triangle`, the diagonal is halved.
  void load_matrix(const Batch<Real>& batch, In matrix, bool triangle) override;
  void add_forces(const Batch<Real>& batch, bool meta_gga, const ForceSums& sums) override;

 protected:
  const ExecutionSpace& space() const { return m_space; }

 private:
  ExecutionSpace m_space;
  int m_team_size;
  int m_vector_length;
};

}  // namespace miniapp::grid
