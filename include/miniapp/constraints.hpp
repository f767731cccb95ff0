#pragma once

#include <optional>
#include <string>

#include "miniapp/context.hpp"
#include "miniapp/topology.hpp"

namespace miniapp {

struct LincsSettings {
  /// The series has this many terms, and twice as many within triangles of constraints.
  int expansion_order = 4;
  int iterations = 1;  ///< LINCS corrects this many times for the rotation of bonds.
};

/// A fault names a constraint that LINCS could not hold.
struct LincsFault {
  enum class Cause {
    turned,    ///< The bond turned by more than 30 degrees in one step.
    diverged,  ///< The series grows in the coupled group that holds this constraint.
  };
  Cause cause = Cause::turned;
  std::array<int, 2> atoms = {};

  std::string message() const;
};

/// This plan constrains bonds by GROMACS's LINCS, in any consistent units. Real is float or double.
///
/// A box is lower triangular, with a row of zeros for each direction that is not periodic. Positions are
/// never wrapped. Every variant but `parent` gives the same bits on every run. A rank owns whole coupled
/// groups.
template <class Real>
class Lincs {
 public:
  using Vectors = View<Real* [3]>;  ///< a row per atom
  using ConstVectors = View<const Real* [3]>;

  Lincs(const Context& context, const Topology& topology, LincsSettings settings = {},
        Variant variant = Variant::best);

  Variant variant() const;

  /// The new topology replaces the old one, and may have any size.
  void set(const Topology& topology);

  /// `apply` enforces the constraints for one leap-frog step.
  /// @param before  holds positions that satisfy the constraints.
  /// @param x       holds the unconstrained positions `dt` later, which are constrained in place.
  /// @param v       holds the velocities, which are corrected in place. It may be empty.
  /// @param virial  receives xx, xy, xz, yy, yz, zz. It may be empty.
  void apply(const Cell& box, const ConstVectors& before, const Vectors& x, double dt, const Vectors& v = {},
             const View<double*>& virial = {});

  /// The velocities lose their components along the bonds at `x`, as velocity Verlet needs.
  void project_velocities(const Cell& box, const ConstVectors& x, const Vectors& v);

  /// The call waits for the kernels, then returns the first fault since the previous call, if there was one.
  std::optional<LincsFault> take_fault();

 private:
  struct State;
  std::shared_ptr<State> m_state;
};

}  // namespace miniapp
