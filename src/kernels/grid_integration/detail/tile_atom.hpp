#pragma once

// These functions work on one atom at one point, or at a SIMD register's worth of points.

#include "kernels/grid_integration/detail/tiles.hpp"

namespace miniapp::grid {

/// `with_parts` calls launch(std::integral_constant<unsigned, parts>), so that a kernel has no stores and no
/// branches for the parts that it leaves out.
template <bool WithHessians = false, class Launch>
void with_parts(unsigned parts, const Launch& launch) {
  if (parts == values) return launch(std::integral_constant<unsigned, values>());
  if (parts == gradients) return launch(std::integral_constant<unsigned, gradients>());
  if constexpr (WithHessians) {
    if ((parts & hessians) != 0)
      return launch(std::integral_constant<unsigned, values | gradients | hessians>());
  }
  launch(std::integral_constant<unsigned, values | gradients>());
}

/// An atom's rows receive its orbitals, summed over its images.
template <unsigned Stored, int Panel, class T, class Real>
KOKKOS_FORCEINLINE_FUNCTION void evaluate_atom(const Tiles& tiles, const Batch<Real>& batch, const Tile& tile,
                                               const TileAtom& tile_atom, const SpeciesTable& species,
                                               int point) {
  constexpr int order = (Stored & hessians) != 0 ? 2 : static_cast<int>((Stored & gradients) != 0);
  const std::int64_t first = batch.start(tiles, tile) + place<Panel>(tile, tile_atom.row, point);
  for (int image = 0; image < tile_atom.images; ++image) {
    const auto put = [&](int component, int row, const T& value) {
      Real* to = batch.orbitals[component] + first + row * Panel;
      store(image == 0 ? value : value + load<T>(to), to);
    };
    const auto put_orbital = [&](int row, const Orbital<T>& orbital) {
      if constexpr ((Stored & values) != 0) put(0, row, orbital.value);
      for (int a = 0; a < 3 && order >= 1; ++a) {
        put(1 + a, row, orbital.gradient[a]);
        for (int b = a; b < 3 && order >= 2; ++b) put(hessian_component(a, b), row, orbital.hessian[a][b]);
      }
    };
    T d[3];
    tiles.displacement(tile_atom.first_image + image, point, d);
    if (!all_at_most(T(species.cutoff_squared), dot(d, d))) {
      for_each_orbital<order>(species, d, put_orbital);
    } else if (image == 0) {
      Orbital<T> zero;
      zero.value = T(0);
      for (int a = 0; a < 3; ++a)
        zero.gradient[a] = zero.hessian[a][0] = zero.hessian[a][1] = zero.hessian[a][2] = T(0);
      for (int row = 0; row < tile_atom.orbitals; ++row) put_orbital(row, zero);
    }
  }
}

/// The three components of the force come before those of the stress.
constexpr int force_components = 3 + stress_components;

/// The sums receive an atom's products times its orbitals' derivatives, which are evaluated here and never
/// stored.
template <bool MetaGga, int Panel, int HighestL = highest_l, class T, class Real>
KOKKOS_FORCEINLINE_FUNCTION void add_atom_forces(const Tiles& tiles, const Batch<Real>& batch,
                                                 const Tile& tile, const TileAtom& tile_atom,
                                                 const SpeciesTable& species, int point, T* sums) {
  const std::int64_t first = batch.start(tiles, tile) + place<Panel>(tile, tile_atom.row, point);
  for (int image = 0; image < tile_atom.images; ++image) {
    T d[3];
    tiles.displacement(tile_atom.first_image + image, point, d);
    if (all_at_most(T(species.cutoff_squared), dot(d, d))) continue;
    T force[3] = {T(0), T(0), T(0)};
    const auto product = [&](int c, int row) { return load<T>(batch.products[c] + first + row * Panel); };
    if constexpr (MetaGga) {
      for_each_orbital<2, HighestL>(species, d, [&](int row, const Orbital<T>& orbital) {
        for (int c = 0; c < first_order_components; ++c) {
          const T factor = product(c, row);
          for (int a = 0; a < 3; ++a)
            force[a] += factor * (c == 0 ? orbital.gradient[a] : orbital.hessian[c - 1][a]);
        }
      });
    } else {
      gradient_of_sum<HighestL>(species, d, [&](int row) { return product(0, row); }, force);
    }
    for (int a = 0; a < 3; ++a) sums[a] += force[a];
    add_outer_product(sums + 3, force, d);
  }
}

}  // namespace miniapp::grid
