#pragma once

#include <memory>

#include "kernels/grid_integration/detail/tiles.hpp"

namespace miniapp::grid {

/// Forces are added to three numbers per atom. Each atom also has a row whose first six numbers are its part
/// of the stress.
struct ForceSums {
  static constexpr int stress_row = 8;
  Unmanaged<double* [3]> forces;
  Unmanaged<double**> stress_rows;
  double stress_scale;

  /// Components 0 to 2 are the force, and the next six are the stress.
  KOKKOS_INLINE_FUNCTION void add(std::int64_t atom, int k, double value) const {
    if (k < 3) {
      Kokkos::atomic_add(&forces(atom, k), value);
    } else {
      Kokkos::atomic_add(&stress_rows(atom, k - 3), stress_scale * value);
    }
  }
};

/// The steps read and write a field on the grid, or the elements of a sparse matrix, through these.
using In = Unmanaged<const double*>;
using Out = Unmanaged<double*>;

/// A variant states here how it wants the work arranged.
struct Arrangement {
  GridShape tile_shape;
  int panel;
  bool fold;             ///< It means the same as in Tiling, and applies at the Gamma point.
  bool tile_per_thread;  ///< Each batch is one tile, and host threads call the steps side by side.
  bool like_parent;      ///< Every derivative that a force needs is stored.
  std::int64_t batch_bytes;
  int patches_per_list = 0;     ///< It means the same as in TileStore.
  bool values_on_chip = false;  ///< `add_field` and `multiply` evaluate the values, if the batch has none.
};

/// Every operation is made of these steps, each of which acts on one batch. A variant implements them.
template <class Real>
class Steps {
 public:
  Arrangement arrangement{};
  Tiles tiles{};

  virtual ~Steps() = default;

  virtual Variant variant() const = 0;

  virtual void evaluate(const Batch<Real>& batch, unsigned parts) = 0;

  /// `add_matrix` adds the sum over points of p_i weight p_j, for one component p, to a matrix.
  virtual void add_matrix(const Batch<Real>& batch, int component, Weights weights, Out matrix) = 0;

  /// A variant may expand the sparse matrix here. `add_field` needs a triangle of it, and `multiply` needs
  /// all of it.
  virtual void load_matrix(const Batch<Real>& /*batch*/, In /*matrix*/, bool /*triangle*/) {}

  /// `add_field` adds sum_ij D_ij p_i p_j to a field.
  virtual void add_field(const Batch<Real>& batch, int component, In matrix, Out field) = 0;

  /// `multiply` sets products[component]_i = weight sum_j D_ij p_j.
  virtual void multiply(const Batch<Real>& batch, int component, In matrix, Weights weights) = 0;

  /// `add_forces` adds the products times the orbitals' gradients and, for a meta-GGA, their Hessians.
  virtual void add_forces(const Batch<Real>& batch, bool meta_gga, const ForceSums& sums) = 0;
};

template <class Real>
std::unique_ptr<Steps<Real>> make_parent_steps(const Context& context);
template <class Real>
std::unique_ptr<Steps<Real>> make_portable_steps(const Context& context);

constexpr int most_tile_points = 1024;
static_assert(most_tile_points <= patch_points * std::numeric_limits<Patches>::digits);

inline GridShape look_up_tile_shape(const Context& context, GridShape shape, int multiple) {
  for (int a = 0; a < 3; ++a)
    shape[a] = context.launch->get(text("grid_integration.tile_", a), shape[a], 1, 16);
  require(
      shape[0] * shape[1] * shape[2] % multiple == 0 && shape[0] * shape[1] * shape[2] <= most_tile_points,
      "the grid_integration.tile_* parameters must give a multiple of ", multiple, " points, up to 1024");
  return shape;
}

inline std::int64_t look_up_batch_bytes(const Context& context, int mebibytes) {
  constexpr std::int64_t mebibyte = 1 << 20;
  return std::int64_t{context.launch->get("grid_integration.batch_mib", mebibytes, 1, 1 << 14)} * mebibyte;
}

}  // namespace miniapp::grid
