#pragma once

// The fields of a covariant_derivative workload, and what is measured of them. docs/input.md defines both.

#include <complex>

#include "core/arithmetic.hpp"
#include "miniapp/covariant_derivative.hpp"

namespace miniapp::workloads {

struct GaugeProblem {
  GaugeLattice lattice;
  Coordinates cell{};  ///< the period of the links
  /// The cell's links as [t][z][y][x][axis][3][3][2], or empty if they are seeded.
  std::vector<double> given = {};
  int spins = 4;
  Random random = {};

  /// Planes of constant z and t, with z fastest.
  std::int64_t planes() const { return std::int64_t{lattice.extents[2]} * lattice.extents[3]; }

  GaugeField links(const Context& context, Storage storage, int reals) const;
  /// Gives the largest element of U U^H - 1 among the given links. Seeded links count as unitary.
  double defect() const;

  /// Fields are written and read through a buffer that holds this many of a domain's sites, in whole planes.
  static std::int64_t buffered_sites(const Domain& domain);

  /// Sets a field to the seeded source.
  void fill_source(const Context& context, SpinorField& field) const;
  /// Sets spin s to the unit vector of colour `first_colour + s`, or to zero if there is none.
  void fill_colours(const Context& context, SpinorField& field, int first_colour) const;

  /// Sums over the whole lattice, of a field f, the source, and the seeded signs.
  struct Measures {
    std::vector<double> projections;  ///< for each plane, f times the signs, over the root of their number
    double with_source = 0;           ///< f times the source
    double squared = 0;               ///< f times itself
    double squared_distance = 0;      ///< from the source
  };
  Measures measure(const Context& context, const SpinorField& field) const;

  /// For each plane, the mean of the field's product with what fill_colours gives.
  std::vector<double> traces(const Context& context, const SpinorField& field, int first_colour) const;

  // Direct evaluation on the host, a site at a time.

  using Value = std::vector<std::complex<double>>;  ///< [spin][colour]
  using Formula = std::function<Value(Coordinates)>;

  Formula source() const;
  Formula colours(int first_colour) const;
  Formula shifted(int direction, Formula field) const;
  Formula laplacian(const Formula& field) const;

  /// The field's relative L2 error on a seeded sample of every rank's sites.
  double sample_error(const Context& context, const SpinorField& field, const Formula& expected) const;
};

}  // namespace miniapp::workloads
