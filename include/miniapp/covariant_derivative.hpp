#pragma once

#include <functional>

#include "miniapp/context.hpp"
#include "miniapp/gauge_lattice.hpp"

namespace miniapp {

namespace gauge {
struct Spinors;
struct Links;
struct Plan;
}  // namespace gauge

/// Three complex colours for each of 1 or 4 spins, on this rank's domain. It starts as zero. As with a View,
/// a copy is the same field.
class SpinorField {
 public:
  SpinorField(const Context& context, const GaugeLattice& lattice, Storage storage, int spins);

  /// A row for each site of the domain, holding [spin][colour][real, imaginary].
  void write(const View<const double**>& values);
  void read(const View<double**>& values) const;
  /// These take a row for each of the listed sites, which are numbered within the domain and must lie in it.
  void write_sites(const View<const std::int64_t*>& sites, const View<const double**>& values);
  void read_sites(const View<const std::int64_t*>& sites, const View<double**>& values) const;

  /// Gives the field's memory, whose layout is the library's own.
  View<std::byte*> bytes() const;

  const gauge::Spinors& stored() const { return *m_stored; }

 private:
  std::shared_ptr<gauge::Spinors> m_stored;
};

/// The SU(3) links that start on this rank's domain, without any boundary sign.
class GaugeField {
 public:
  /// Fills a row for each site of the domain from `first_site` on, with [axis][row][column][real, imaginary].
  using Source = std::function<void(std::int64_t first_site, const View<double**>& links)>;

  /// Stores each link as 18, 12 or 8 reals. All ranks call this together. Throws InputError, naming the worst
  /// link, if the stored form does not give the links back to `accuracy()`.
  GaugeField(const Context& context, const GaugeLattice& lattice, Storage storage, int reals,
             const Source& source);

  /// The largest element of U U^H - 1 among the links that were given, on any rank.
  double defect() const;
  /// A bound on an operator's relative L2 error: the storage's, and what compression makes of the defect.
  double accuracy() const;

  const gauge::Links& stored() const { return *m_stored; }

 private:
  std::shared_ptr<gauge::Links> m_stored;
};

/// QUDA's covariant derivative. For an axis m from 0 to 3, direction m gives out(x) = U_m(x) in(x + m), and
/// direction m + 4 gives out(x) = U_m(x - m)^H in(x - m).
class CovariantShift {
 public:
  CovariantShift(const Context& context, const GaugeField& links, int spins, Variant variant = Variant::best);

  Variant variant() const;

  /// The direction whose shift is the adjoint of this one's.
  static constexpr int adjoint(int direction) { return (direction + 4) % 8; }

  /// All ranks call this together. The fields must be distinct, and have the lattice and storage of the
  /// links.
  void apply(int direction, const SpinorField& in, SpinorField& out);

 private:
  std::shared_ptr<gauge::Plan> m_plan;
};

/// The sum of the eight shifts, less eight times the field, in one pass.
class GaugeLaplacian {
 public:
  GaugeLaplacian(const Context& context, const GaugeField& links, int spins, Variant variant = Variant::best);

  Variant variant() const;

  /// As CovariantShift::apply.
  void apply(const SpinorField& in, SpinorField& out);

 private:
  std::shared_ptr<gauge::Plan> m_plan;
};

}  // namespace miniapp
