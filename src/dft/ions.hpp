#pragma once

#include "dft/derivatives.hpp"
#include "dft/model.hpp"
#include "dft/sphere.hpp"
#include "math/radial_tables.hpp"

namespace miniapp::dft {

/// What the ions give on the density's sphere: their local potential, their free atoms' density, and their
/// Ewald energy.
class Ions {
 public:
  /// Keeps a reference to the model.
  Ions(const ExecutionSpace& space, const Model& model, const Sphere& sphere);

  /// Takes up the model's present positions.
  void place_atoms();

  const Spectrum& potential() const { return m_potential; }
  const Spectrum& density() const { return m_density; }
  double energy() const { return m_spread_energy + m_short_energy; }

  /// Of the Ewald energy plus the electrons' energy in the local potential. Strain keeps their number.
  void add_derivatives(const Spectrum& electrons, Derivatives& derivatives) const;

 private:
  ExecutionSpace m_space;
  const Model& m_model;
  Sphere m_sphere;
  RadialTables m_tables;  ///< per species: the short-range potential, then the density
  View<double*> m_valences;
  View<int*> m_species;                 ///< per atom
  View<Complex**> m_structure_factors;  ///< per species
  Spectrum m_potential, m_density, m_charge;

  // The Ewald sum: Gaussian charges exp(-m_exponent r^2), and the short-range rest.
  double m_exponent;
  double m_spread_energy = 0;
  double m_short_energy = 0;
  Derivatives m_short_derivatives;
};

}  // namespace miniapp::dft
