#pragma once

#include <functional>
#include <span>

#include "miniapp/context.hpp"
#include "miniapp/gauge_lattice.hpp"

namespace miniapp {

namespace gauge {
struct Spinors;
struct Links;
struct Plan;
}  // namespace gauge

/// A spinor field has three complex colours for each of 1 or 4 spins, on this rank's domain. It starts as
/// zero. As with a View, a copy is the same field. It may hold several right-hand sides, which an operator
/// takes in one launch.
class SpinorField {
 public:
  SpinorField(const Context& context, const GaugeLattice& lattice, Storage storage, int spins,
              int right_hand_sides = 1);

  int right_hand_sides() const;
  /// The result is a field of one side, which shares this one's memory. Only such a field is read or written.
  SpinorField right_hand_side(int number) const;

  /// `values` has a row for each site of the domain, which holds [spin][colour][real, imaginary].
  void write(const View<const double**>& values);
  void read(const View<double**>& values) const;
  /// These take a row for each of the listed sites, which are numbered within the domain and must lie in it.
  void write_sites(const View<const std::int64_t*>& sites, const View<const double**>& values);
  void read_sites(const View<const std::int64_t*>& sites, const View<double**>& values) const;

  /// The result is the field's memory, whose layout is the library's own.
  View<std::byte*> bytes() const;

  const gauge::Spinors& stored() const { return *m_stored; }

 private:
  std::shared_ptr<gauge::Spinors> m_stored;
};

/// A gauge field holds the SU(3) links that start on this rank's domain, without any boundary sign.
class GaugeField {
 public:
  /// A source fills a row for each site of the domain from `first_site` on, with [axis][row][column][real,
  /// imaginary].
  using Source = std::function<void(std::int64_t first_site, const View<double**>& links)>;

  /// The field stores each link as 18, 12 or 8 reals. All ranks call the constructor together. It throws
  /// InputError, naming the worst link, if the stored form does not give the links back to `accuracy()`.
  GaugeField(const Context& context, const GaugeLattice& lattice, Storage storage, int reals,
             const Source& source);

  /// `validate` throws what the constructor would, for a whole lattice's links in the host's memory. They are
  /// in a source's order. It needs no device, and Kokkos need not have been initialised.
  static void validate(const Coordinates& extents, Storage storage, int reals, std::span<const double> links);

  /// The defect is the largest element of U U^H - 1 among the links that were given, on any rank.
  double defect() const;
  /// The result bounds an operator's relative L2 error. It covers the storage's error, and what compression
  /// makes of the defect.
  double accuracy() const;

  const gauge::Links& stored() const { return *m_stored; }

 private:
  std::shared_ptr<gauge::Links> m_stored;
};

/// This plan applies QUDA's covariant derivative. For an axis m from 0 to 3, direction m gives out(x) =
/// U_m(x) in(x + m), and direction m + 4 gives out(x) = U_m(x - m)^H in(x - m).
class CovariantShift {
 public:
  CovariantShift(const Context& context, const GaugeField& links, int spins, Variant variant = Variant::best,
                 int right_hand_sides = 1);

  Variant variant() const;

  /// The result is the direction whose shift is the adjoint of the shift along `direction`.
  static constexpr int adjoint(int direction) { return (direction + 4) % 8; }

  /// All ranks call this together. The fields must be distinct, and have the lattice and storage of the
  /// links, and the plan's spins and right-hand sides.
  void apply(int direction, const SpinorField& in, SpinorField& out);

 private:
  std::shared_ptr<gauge::Plan> m_plan;
};

/// The Laplacian is the sum of the eight shifts, less eight times the field. It takes one pass.
class GaugeLaplacian {
 public:
  GaugeLaplacian(const Context& context, const GaugeField& links, int spins, Variant variant = Variant::best,
                 int right_hand_sides = 1);

  Variant variant() const;

  /// The conditions of CovariantShift::apply hold here too.
  void apply(const SpinorField& in, SpinorField& out);

 private:
  std::shared_ptr<gauge::Plan> m_plan;
};

}  // namespace miniapp
