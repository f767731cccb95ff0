#pragma once

#include "dft/motion.hpp"
#include "dft/scf.hpp"
#include "miniapp/constraints.hpp"

namespace miniapp::dft {

/// The atoms move by velocity Verlet on self-consistent forces, with bonds held by LINCS. The grid pulls a
/// little on the whole system; the centre of mass is held against that, which does no work.
class Dynamics {
 public:
  /// This callback iterates the SCF to its ground state.
  using Converge = std::function<GroundState()>;

  /// `scf` must describe the same structure. The constructor finds its ground state.
  Dynamics(const Context& context, Scf scf, const Structure& structure, Motion motion, Converge converge,
           Measure measure);

  void step();

  const std::vector<Vector3>& positions() const { return m_positions; }
  const GroundState& state() const { return m_state; }
  const Derivatives& derivatives() const { return m_derivatives; }
  double kinetic_energy() const;
  std::optional<LincsFault> take_fault() { return m_lincs.take_fault(); }

 private:
  using Vectors = Lincs<double>::Vectors;

  void find_forces();
  void half_kick();
  void project_velocities();
  /// LINCS works in a frame where the cell is triangular.
  Vectors to_lincs(const std::vector<Vector3>& vectors) const;
  std::vector<Vector3> from_lincs(const Vectors& vectors) const;

  ExecutionSpace m_space;
  Scf m_scf;
  Motion m_motion;
  Converge m_converge;
  Measure m_measure;
  TriangularFrame m_frame;
  Lincs<double> m_lincs;
  std::vector<Vector3> m_positions;
  GroundState m_state;
  Derivatives m_derivatives;
};

}  // namespace miniapp::dft
