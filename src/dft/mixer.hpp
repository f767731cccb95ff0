#pragma once

#include "dft/sphere.hpp"

namespace miniapp::dft {

/// Pulay's mixing takes the combination of recent densities whose residual is least.
class Mixer {
 public:
  static constexpr int depth = 8;

  Mixer(const Context& context, std::int64_t own_points);

  void forget() { m_count = 0; }

  /// `add` records an iteration's input and output, and returns the sum over the grid of |output - input|.
  double add(const Field& input, const Field& output);
  /// `mix` writes the next input density to `rho`. It is a combination of the inputs, plus `change`.
  void mix(const Field& rho, const Field& change) const;

 private:
  Context m_context;
  View<double**> m_inputs, m_residuals;  ///< Each iteration has a row, and the newest replaces the oldest.
  /// These are the inner products of the residuals.
  std::array<std::array<double, depth>, depth> m_products = {};
  int m_count = 0;
};

}  // namespace miniapp::dft
