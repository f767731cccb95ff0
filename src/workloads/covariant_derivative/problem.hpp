#pragma once

// GaugeProblem makes the fields of a covariant_derivative workload and measures them, as docs/input.md
// defines.

#include <complex>

#include "core/arithmetic.hpp"
#include "miniapp/covariant_derivative.hpp"

namespace miniapp::workloads {

struct GaugeProblem {
  GaugeLattice lattice;
  Coordinates cell{};  ///< The links repeat with this period.
  /// The cell's links are stored as [t][z][y][x][axis][3][3][2]. The array is empty if they are seeded.
  std::vector<double> given = {};
  int spins = 4;
  Random random = {};
  int sides = 1;  ///< The sites of each right-hand side are numbered on from those of the one before.

  /// A plane has constant z and t. Planes are numbered with z fastest.
  std::int64_t planes() const { return std::int64_t{lattice.extents[2]} * lattice.extents[3]; }

  GaugeField links(const Context& context, Storage storage, int reals) const;
  /// The defect is the largest element of U U^H - 1 among the given links. Seeded links count as unitary.
  struct Defect {
    double size = 0;
    std::string link;  ///< It names the link that has that element.
  };
  Defect defect() const;

  /// Fields are written and read through a buffer that holds this many of a domain's sites, in whole planes.
  static std::int64_t buffered_sites(const Domain& domain);

  /// Each right-hand side of the field is set to its seeded source.
  void fill_source(const Context& context, SpinorField& field) const;
  /// Spin s is set to the unit vector of colour `first_colour + s`, or to zero if there is none.
  void fill_colours(const Context& context, SpinorField& field, int first_colour) const;

  /// These sums over the whole lattice and every side combine a field f with the source and the seeded signs.
  struct Measures {
    std::vector<double> projections;  ///< Each is a plane's f times the signs, over the root of their number.
    double with_source = 0;           ///< This sums f times the source.
    double squared = 0;               ///< This sums |f|^2.
    double squared_distance = 0;      ///< This sums |f - source|^2.
  };
  Measures measure(const Context& context, const SpinorField& field) const;

  /// A plane's trace is the mean of the field's product with what fill_colours gives.
  std::vector<double> traces(const Context& context, const SpinorField& field, int first_colour) const;

  // A formula evaluates a field directly on the host, a site at a time.

  using Value = std::vector<std::complex<double>>;  ///< [spin][colour]
  using Formula = std::function<Value(Coordinates)>;

  Formula source(int side = 0) const;
  Formula colours(int first_colour) const;
  Formula shifted(int direction, Formula field) const;
  Formula laplacian(const Formula& field) const;

  /// The result is the field's relative L2 error on a seeded sample of every rank's sites.
  double sample_error(const Context& context, const SpinorField& field, const Formula& expected) const;
};

}  // namespace miniapp::workloads
