#pragma once

#include <optional>
#include <string>

#include "miniapp/context.hpp"
#include "miniapp/topology.hpp"

namespace miniapp {

struct LincsSettings {
  int expansion_order = 4;  ///< terms of the series; twice as many within triangles of constraints
  int iterations = 1;       ///< corrections for the rotation of bonds
};

/// A constraint that LINCS could not hold.
struct LincsFault {
  enum class Cause {
    turned,    ///< the bond turned by more than 30 degrees in one step
    diverged,  ///< the series grows, in the coupled group that holds this constraint
  };
  Cause cause = Cause::turned;
  std::array<int, 2> atoms = {};

  std::string message() const;
};

/// Bond constraints by GROMACS's LINCS, in any consistent units. Real is float or double.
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

  /// Replaces the topology with one of any size.
  void set(const Topology& topology);

  /// One leap-frog step's constraints.
  /// @param before  positions that satisfy the constraints
  /// @param x       the unconstrained positions `dt` later, constrained in place
  /// @param v       velocities, corrected in place; may be empty
  /// @param virial  receives xx, xy, xz, yy, yz, zz; may be empty
  void apply(const Cell& box, const ConstVectors& before, const Vectors& x, double dt, const Vectors& v = {},
             const View<double*>& virial = {});

  /// Removes from the velocities their parts along the bonds at `x`, as velocity Verlet needs.
  void project_velocities(const Cell& box, const ConstVectors& x, const Vectors& v);

  /// Waits, then gives the first fault since the last call of this function, if there was one.
  std::optional<LincsFault> take_fault();

 private:
  struct State;
  std::shared_ptr<State> m_state;
};

}  // namespace miniapp
