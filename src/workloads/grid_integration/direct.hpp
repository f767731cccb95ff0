#pragma once

#include <functional>

#include "math/grid_blocks.hpp"
#include "math/spline.hpp"
#include "miniapp/structure.hpp"

namespace miniapp::direct {

/// The result is the spherical harmonic Y_lm at an azimuth of zero, with Condon and Shortley's phase.
double polar_factor(int l, int m, double theta);

/// These orbitals are evaluated one at a time from their definition, to check the kernels. They share only
/// the fitting of the spline: the harmonics come from Legendre functions, and gradients from differences.
class Orbitals {
 public:
  /// A matrix gives D(i, j), where i and j run over all the structure's orbitals.
  using Matrix = std::function<double(std::int64_t, std::int64_t)>;

  /// The object keeps a reference to the structure.
  explicit Orbitals(const Structure& structure);

  /// The result is orbital n of an atom at r + step, summed over the atom's periodic images. The step is
  /// added to each image's displacement, so that it keeps its digits however far the atom is from the origin.
  double value(int atom, int n, const Vector3& r, const Vector3& step = {}) const;

  /// The density at r is sum_ij D_ij p_i p_j, where p_i is orbital i.
  double density(const Matrix& d, const Vector3& r) const;
  /// The kinetic density at r is sum_ij D_ij grad p_i . grad p_j. It is good to about 1e-8.
  double kinetic_density(const Matrix& d, const Vector3& r) const;

  /// The element is <p_i V p_j>, for orbital m of atom a and orbital n of atom b. Only `points` are summed
  /// over, and `potential` gives V at each of their indices.
  double potential_element(int a, int m, int b, int n, const GridPoints& points,
                           const std::function<double(std::int64_t)>& potential) const;

 private:
  struct Shell {
    std::vector<Cubic> spline;
    int l, m;
  };

  double single_image(int species, int n, const Vector3& d) const;
  double quadratic_form(const Matrix& d, const std::function<double(int, int)>& component) const;

  const Structure& m_structure;
  Cell m_dual;
  std::vector<std::vector<Shell>> m_shells;  ///< [species][orbital]
};

}  // namespace miniapp::direct
