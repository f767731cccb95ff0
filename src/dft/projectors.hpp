#pragma once

#include "dft/derivatives.hpp"
#include "dft/model.hpp"
#include "dft/real_bands.hpp"
#include "math/radial_tables.hpp"

namespace miniapp::dft {

/// The non-local potential on real plane-wave bands is the sum of |beta> strength <beta|. Each rank has
/// its own waves of them all, and all make each call on bands together.
class Projectors {
 public:
  /// The object keeps a reference to the model.
  Projectors(const Context& context, const Model& model, const Sphere& sphere);

  const Sphere& sphere() const { return m_sphere; }
  std::int64_t size() const { return std::ssize(m_strengths); }
  /// The projectors take up the model's present positions and cell.
  void place_atoms();

  /// `apply` adds the potential's action on the bands to `out`.
  void apply(const Matrix& bands, const Matrix& out);

  // These take each band to hold two electrons.
  double energy(const Matrix& bands);
  void add_derivatives(const Matrix& bands, Derivatives& derivatives);

  /// A span locates one atom's projectors.
  struct Span {
    int first_shell, last_shell;
    int first_row;
  };

 private:
  /// The loop calls use(some rows, their <beta | band>) for a panel of the bands at a time. `use` may
  /// overwrite those overlaps.
  void for_each_panel(const Matrix& bands, const std::function<void(Range, const Matrix&)>& use);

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
