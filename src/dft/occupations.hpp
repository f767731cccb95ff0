#pragma once

#include "dft/model.hpp"

namespace miniapp::dft {

/// The model's electrons fill its bands from the lowest up. With a smearing s, a band of energy e holds
/// erfc((e - mu) / s) of them, where the Fermi level mu gives the right total.
struct Occupations {
  Occupations() = default;
  /// The eigenvalues are in ascending order.
  Occupations(const Model& model, const std::vector<double>& eigenvalues);

  std::vector<double> electrons;  ///< Each of the model's occupied bands holds this many, from 0 to 2.
  double band_energy = 0;         ///< The sum counts each eigenvalue once for each electron.
  double entropy_term = 0;        ///< This is -T S, which turns the energy into the free energy.
};

}  // namespace miniapp::dft
