#pragma once

#include "dft/basis.hpp"
#include "dft/occupations.hpp"

namespace miniapp::dft {

struct GroundState {
  /// This is the Harris-Foulkes energy, whose error is of second order in the residual. With a smearing it is
  /// the free energy.
  double energy = 0;
  std::vector<double> eigenvalues = {};
  Occupations occupations = {};
  /// The residual is the integral of |output density - input density| per electron, or the bands' error if
  /// that is larger.
  double residual = 0;
  /// The density on the grid lacks this share of the electrons, and is scaled up to make them good.
  double lost_electrons = 0;
};

/// In an exact solution, the first of these is the sum of the other two.
struct BandEnergy {
  double eigenvalues;   ///< The sum counts each band once for each electron.
  double bare;          ///< This is the kinetic plus the non-local energy.
  double in_potential;  ///< This is the potential energy of the bands' own density, before it is scaled.
};

/// An Scf iterates a model to its self-consistent field. Densities and potentials stay on the device.
/// All ranks make each call together, and get the same results.
class Scf {
 public:
  Scf(const Context& context, const Model& model, Variant variant, const Measure& measure,
      int band_group_ranks = 1);

  Variant variant() const;
  std::int64_t cache_bytes() const;

  /// A new series of iterations starts from the free atoms or from the last input density.
  void restart();
  /// An iteration mixes the densities, unless the series has just started, and solves for the bands and their
  /// density.
  const GroundState& iterate(const Effort& effort);

  BandEnergy band_energy();
  /// The derivatives are those of the last iteration's energy.
  Derivatives derivatives();

  /// The density is extrapolated to new positions, as for the next of a series of equal steps.
  void move_atoms(const std::vector<Vector3>& positions);
  const Structure& structure() const;
  /// For each nearby structure, the result holds the energy less a constant, with the last iteration's input
  /// density and screening frozen. `derivatives` are exactly this energy's, converged or not. The atoms then
  /// return to their places, and the bands need a new iteration.
  std::vector<double> frozen_energies(const std::vector<Structure>& nearby);

 private:
  struct State;
  std::shared_ptr<State> m_state;
};

}  // namespace miniapp::dft
