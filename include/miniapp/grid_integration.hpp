#pragma once

#include <optional>

#include "miniapp/grid_part.hpp"

namespace miniapp {

/// This plan integrates atom-centred orbitals over a periodic real-space grid, as in ABACUS.
///
/// Below, p_i is orbital i summed over its periodic images, and <f> is the sum of f over the grid times the
/// volume per point. Units are Hartree atomic units. Matrices are symmetric and laid out by `layout()`.
///
/// That is the Gamma point's form. If the plan has a part made with Sampling::multi_k, i and j run over each
/// image on its own, and matrices are blocks (I, J, R). Only `orbitals` still sums the images.
///
/// Real is the type of the orbitals and of the products within one tile of the grid. Sums over tiles are
/// always double. A rank owns a range of tiles: its results are their contribution, and ranks' results add
/// up.
template <class Real>
class GridIntegration {
 public:
  using Input = View<const double*>;  ///< An input is a field on the grid, or a matrix.
  using Output = View<double*>;       ///< An output is overwritten.

  /// With `cache_values`, the orbitals' values on the whole grid are kept for the potential matrix and
  /// density.
  GridIntegration(const Context& context, const Structure& structure, GridShape grid,
                  Variant variant = Variant::best, bool cache_values = false);

  /// With a part that was made for this structure, fields cover only its box, and matrices have its layout. A
  /// rank's results are the contribution of its box. No call but `move_atoms` communicates.
  GridIntegration(const Context& context, const Structure& structure, const GridPart& part,
                  Variant variant = Variant::best, bool cache_values = false);

  /// The part follows the atoms when they move. It is empty if none was given.
  const std::optional<GridPart>& part() const;
  Variant variant() const;
  const PairLayout& layout() const;
  std::int64_t cache_bytes() const;

  /// `positions` holds a new position for each atom. The layout changes with them.
  void move_atoms(const std::vector<Vector3>& positions);

  /// `orbitals` writes p_i as values(i, point) and its gradient as gradients(axis, i, point). Either may be
  /// empty.
  void orbitals(const View<double**>& values, const View<double***>& gradients);

  /// The matrix is H_ij = <p_i V p_j>. A meta-GGA adds <W grad p_i . grad p_j>; otherwise `w` is empty.
  void potential_matrix(const Input& v, const Output& matrix, const Input& w = {});

  /// The density is rho = sum_ij D_ij p_i p_j.
  void density(const Input& matrix, const Output& rho);

  /// The result is t = sum_ij D_ij grad p_i . grad p_j. With no factor 1/2, it is twice the usual kinetic
  /// energy density.
  void kinetic_density(const Input& matrix, const Output& t);

  /// `force_stress` differentiates E = <V rho> + <W t> through the orbitals alone, with V, W, D and the
  /// volume per point fixed.
  /// @param forces  receives -dE/dX, a row per atom.
  /// @param stress  receives -(1/volume) dE/de_ab for the strain x_a += e_ab x_b, as xx, xy, xz, yy, yz, zz.
  void force_stress(const Input& v, const Input& matrix, const View<double* [3]>& forces,
                    const Output& stress, const Input& w = {});

  /// The result measures the problem's size. It counts, over all grid points, the pairs i <= j with p_i and
  /// p_j both non-zero.
  double count_products();

 private:
  struct State;
  std::shared_ptr<State> m_state;
};

}  // namespace miniapp
