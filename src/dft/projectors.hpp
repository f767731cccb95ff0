#pragma once

#include "dft/derivatives.hpp"
#include "dft/model.hpp"
#include "dft/real_bands.hpp"
#include "math/radial_tables.hpp"

namespace miniapp::dft {

/// The non-local potential on real plane-wave bands: the sum of |beta> strength <beta|.
class Projectors {
 public:
  /// Keeps a reference to the model.
  Projectors(const Context& context, const Model& model, const Sphere& sphere);

  std::int64_t size() const { return std::ssize(m_strengths); }
  /// Takes up the model's present positions.
  void place_atoms();

  /// Adds the potential's action on the bands to `out`.
  void apply(const Matrix& bands, const Matrix& out);

  // For bands that hold two electrons each.
  double energy(const Matrix& bands);
  void add_derivatives(const Matrix& bands, Derivatives& derivatives);

  /// One atom's projectors.
  struct Span {
    int first_shell, last_shell;
    int first_row;
  };

 private:
  // A row per band, valid until the next call of either.
  /// <beta | band>
  Matrix overlaps(const Matrix& bands);
  /// strength <beta | band>
  Matrix amplitudes(const Matrix& bands);

  Context m_context;
  const Model& m_model;
  Sphere m_sphere;
  RadialTables m_shells;
  View<int*> m_angular_momenta;  ///< per shell
  View<Span*> m_spans;
  View<double*> m_strengths;
  Matrix m_rows;
  Matrix m_products;
};

}  // namespace miniapp::dft
