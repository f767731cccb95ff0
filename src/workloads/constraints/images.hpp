#pragma once

#include "harness/verify.hpp"
#include "workloads/constraints/bonded_system.hpp"

namespace miniapp::workloads {

/// An input may give any periodic image of an atom, and another after the step than before it. The kernels
/// get images near the origin, where single precision can tell them apart, and on the same side of the box
/// throughout the step, so that an atom stays with its bonds when the box is replicated.
class AtomImages {
 public:
  /// The constructor moves the system's atoms to those images.
  AtomImages(BondedSystem& system, GridShape replicas);

  /// This is the largest coordinate that the input gave.
  double farthest() const { return m_farthest; }

  /// Adding this to an atom's coordinate takes it back to the input's image. An atom that the step wrapped
  /// stays beside its start if the box is replicated, because the wrapped image is another replica's atom.
  double offset(std::int64_t atom, int axis) const {
    return m_offsets[3 * atom + axis] + (m_replicated ? 0 : m_jumps[3 * atom + axis]);
  }

  /// Stored positions are in the input's images, with wrapped atoms either all beside their starts or all
  /// where the step left them. The results are what the kernels should give in each case.
  std::array<std::vector<double>, 2> readings_of(Numbers stored) const;

 private:
  bool m_replicated;
  double m_farthest;
  std::vector<double> m_offsets;  ///< These were taken off both positions of each atom.
  std::vector<double> m_jumps;    ///< These were also taken off its position after the step.
};

}  // namespace miniapp::workloads
