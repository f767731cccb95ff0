#pragma once

#include <functional>

#include "math/grid_blocks.hpp"
#include "math/spline.hpp"
#include "miniapp/pair_layout.hpp"

namespace miniapp::direct {

/// The result is the spherical harmonic Y_lm at an azimuth of zero, with Condon and Shortley's phase.
double polar_factor(int l, int m, double theta);

/// These orbitals are evaluated one at a time from their definition, to check the kernels. They share only
/// the fitting of the spline: the harmonics come from Legendre functions, and gradients from differences.
class Orbitals {
 public:
  /// A matrix gives D(i, j, R), where i and j run over all the structure's orbitals. R is zero at the Gamma
  /// point.
  using Matrix = std::function<double(std::int64_t, std::int64_t, GridShape)>;

  /// The object keeps a reference to the structure.
  explicit Orbitals(const Structure& structure, Sampling sampling = Sampling::gamma);

  /// The result is orbital n of an atom at r, summed over the atom's periodic images.
  double value(int atom, int n, const Vector3& r) const;

  /// The density at r is sum_ij D_ij p_i p_j, where p_i is orbital i.
  double density(const Matrix& d, const Vector3& r) const;
  /// The kinetic density at r is sum_ij D_ij grad p_i . grad p_j. It is good to about 1e-8.
  double kinetic_density(const Matrix& d, const Vector3& r) const;

  /// The element is <p_i V p_j>, for orbital m of atom a and orbital n of atom b in its cell. Only `points`
  /// are summed over, and `potential` gives V at each of their indices.
  double potential_element(int a, int m, int b, int n, GridShape cell, const GridPoints& points,
                           const std::function<double(std::int64_t)>& potential) const;

 private:
  struct Shell {
    std::vector<Cubic> spline;
    int l, m;
  };

  double single_image(int species, int n, const Vector3& d) const;
  /// The loop calls visit(cell, displacement) for each image of an atom that reaches r.
  template <class Visit>
  void for_each_image(int atom, const Vector3& r, const Visit& visit) const;
  /// component(species, n, displacement) gives the value or a derivative of one image of an orbital.
  double quadratic_form(const Matrix& d, const Vector3& r,
                        const std::function<double(int, int, const Vector3&)>& component) const;

  const Structure& m_structure;
  Sampling m_sampling;
  Cell m_dual;
  std::vector<std::vector<Shell>> m_shells;  ///< [species][orbital]
};

}  // namespace miniapp::direct
