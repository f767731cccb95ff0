#pragma once

#include "dft/grid_transform.hpp"
#include "dft/ions.hpp"

namespace miniapp::dft {

/// The local part of the Kohn-Sham potential has ionic, Hartree and exchange-correlation terms. Whatever
/// passes through reciprocal space is cut to the density's sphere.
class Potential {
 public:
  /// The object keeps a reference to the model.
  Potential(const ExecutionSpace& space, const Model& model);

  /// The ions take up the model's present positions and cell.
  void place_atoms();

  /// `rho` receives the sum of the free atoms' densities.
  void atomic_density(const Field& rho) const;

  /// `build` writes the potential to `v`, and returns what the total energy has besides the sum of the
  /// occupied eigenvalues.
  double build(const Field& rho, const Field& v);

  /// The ions' terms are differentiated at this density, and the others at that of `build`. Strain stretches
  /// the density and keeps the number of electrons.
  void add_derivatives(const Field& rho, Derivatives& derivatives) const;

 private:
  ExecutionSpace m_space;
  const Model& m_model;
  Sphere m_sphere;
  GridTransform m_transform;
  Ions m_ions;
  Spectrum m_density, m_potential;
  Spectrum m_xc;  ///< The cores lie in this exchange-correlation potential. It stays zero if there are none.
  Field m_core;   ///< The cores' density is empty if there are none.
  View<double**> m_work;  ///< It holds three fields for a gradient, or else one.
  Derivatives m_strain;
};

}  // namespace miniapp::dft
