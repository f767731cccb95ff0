#pragma once

#include "dft/grid_transform.hpp"
#include "dft/ions.hpp"

namespace miniapp::dft {

/// The local part of the Kohn-Sham potential has ionic, Hartree and exchange-correlation terms. Whatever
/// passes through reciprocal space is cut to the density's sphere. All ranks make each call together.
class Potential {
 public:
  /// The object keeps a reference to the model.
  Potential(const Slab& slab, const Model& model);

  /// The ions take up the model's present positions and cell.
  void place_atoms();

  /// `rho` receives the sum of the free atoms' densities.
  void atomic_density(const Field& rho) const;
  /// `v` receives the ions' local potential.
  void ionic(const Field& v) const;

  /// A change of the density becomes the part of it that a metal would screen, by the model of Kerker, Phys.
  /// Rev. B 23, 3082 (1981).
  void keep_screened_part(const Field& change) const;

  /// `build` writes the potential to `v`, and returns what the total energy has besides the band energy.
  double build(const Field& rho, const Field& v);

  /// The ions' terms are differentiated at this density, and the others at that of `build`. Strain stretches
  /// the density and keeps the number of electrons.
  void add_derivatives(const Field& rho, Derivatives& derivatives) const;

  /// At each point, the functional's tangent is these three numbers times 1, rho and |grad rho|^2. Finite
  /// differences need it because the functionals jump where they change formula.
  using Tangent = View<Vector3*>;
  Tangent tangent_at(const Field& rho) const;
  /// The result is the Hartree and Ewald energies, plus exchange and correlation along the tangent.
  double energy_along(const Tangent& tangent, const Field& rho) const;

  /// The functional's kernels see the density through this.
  struct XcDensity;
  /// The density's spectrum and gradient are kept until the next call.
  XcDensity load(const Field& rho) const;

 private:
  Potential(const Slab& slab, const Model& model, const PlaneWaves& waves);

  const Sphere& sphere() const { return m_ions.sphere(); }
  Field component(int axis) const { return Field(m_work.data() + axis * m_work.extent(1), m_work.extent(1)); }

  Slab m_slab;
  ExecutionSpace m_space;
  const Model& m_model;
  Ions m_ions;
  GridTransform m_transform;
  Spectrum m_density, m_potential;
  Spectrum m_xc;  ///< The cores lie in this exchange-correlation potential. It stays zero if there are none.
  Field m_core;   ///< The cores' density is empty if there are none.
  View<double**> m_work;  ///< It holds three fields for a gradient, or else one.
  Derivatives m_strain;
};

}  // namespace miniapp::dft
