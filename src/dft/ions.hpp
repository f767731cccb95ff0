#pragma once

#include "dft/derivatives.hpp"
#include "dft/model.hpp"
#include "dft/sphere.hpp"
#include "math/radial_tables.hpp"

namespace miniapp::dft {

/// On the density's sphere, the ions give their local potential, their free atoms' density, their cores'
/// density, and their Ewald energy. Each rank has its part of each.
class Ions {
 public:
  /// The object keeps a reference to the model.
  Ions(const Context& context, const Model& model, const Sphere& sphere);

  /// The ions take up the model's present positions and cell.
  void place_atoms();

  const Sphere& sphere() const { return m_sphere; }
  const Spectrum& potential() const { return m_potential; }
  const Spectrum& density() const { return m_density; }
  const Spectrum& core_density() const { return m_core_density; }
  double energy() const { return m_spread_energy + m_short_energy; }

  /// The derivatives are those of the Ewald energy, the electrons' energy in the local potential, and the
  /// cores' in the exchange-correlation potential `xc`. Strain keeps the number of electrons.
  void add_derivatives(const Spectrum& electrons, const Spectrum& xc, Derivatives& derivatives) const;

 private:
  ExecutionSpace m_space;
  const Model& m_model;
  Range m_own_atoms;  ///< The rank sums these atoms' short-range terms.
  Sphere m_sphere;
  RadialTables m_tables;  ///< They hold the form factors of each species in turn.
  View<double*> m_valences;
  View<int*> m_species;                 ///< per atom
  View<Complex**> m_structure_factors;  ///< per species
  Spectrum m_potential, m_density, m_core_density, m_charge;

  // The Ewald sum splits into Gaussian charges exp(-m_exponent r^2), and the short-range rest.
  double m_exponent;
  double m_spread_energy = 0;
  double m_short_energy = 0;
  Derivatives m_short_derivatives;
};

}  // namespace miniapp::dft
