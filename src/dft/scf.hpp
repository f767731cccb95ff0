#pragma once

#include "dft/basis.hpp"

namespace miniapp::dft {

struct GroundState {
  double energy = 0;  ///< Harris and Foulkes's, whose error is of second order in the residual
  std::vector<double> eigenvalues;
  /// The integral of |output density - input density| per electron, or the bands' error if that is larger.
  double residual = 0;
  std::vector<double> seconds;             ///< of each iteration
  std::vector<double> communication = {};  ///< the part of each that went on it, if there are several ranks

  // Two sums that should vanish, per electron.
  double lost_electrons = 0;  ///< from the density on the grid, which is then scaled up to make them good
  double lost_energy =
      0;  ///< the occupied eigenvalues, less the bare energy, less the density's in the potential
};

/// The self-consistent field of a model. Densities and potentials stay on the device.
class Scf {
 public:
  Scf(const Context& context, const Model& model, Variant variant, const Measure& measure);

  Variant variant() const;
  std::int64_t cache_bytes() const;
  /// What an iteration needs, by the rules in docs/measurement.md.
  double flops();
  double bytes() const;

  /// Starts from the free atoms, or from the last ground state.
  GroundState converge(const Convergence& convergence);
  /// Of the last ground state's energy.
  Derivatives derivatives();

  /// Extrapolates the density to new positions, as for the next of a series of equal steps.
  void move_atoms(const std::vector<Vector3>& positions);
  /// The energy at nearby positions, with no change in the input density. Its gradient is the ground state's.
  /// The bands are then those of the new positions.
  double frozen_energy(const std::vector<Vector3>& positions);

 private:
  struct State;
  std::shared_ptr<State> m_state;
};

}  // namespace miniapp::dft
