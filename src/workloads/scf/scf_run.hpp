#pragma once

#include "dft/scf.hpp"
#include "harness/run.hpp"
#include "workloads/scf/input.hpp"

namespace miniapp::workloads {

/// One variant's self-consistent solver, timed part by part, with the checks that hold at any size.
class ScfRun {
 public:
  ScfRun(Run& run, const Settings& settings, const dft::Model& model, const dft::Convergence& convergence,
         Variant variant);
  ScfRun(const ScfRun&) = delete;
  ScfRun& operator=(const ScfRun&) = delete;
  ~ScfRun() = default;

  Variant variant() const { return m_scf.variant(); }
  dft::Scf& scf() { return m_scf; }
  const dft::Measure& measure() const { return m_measure; }

  /// Notes a ground state's timings and errors. Returns false if it failed to converge.
  bool add(const dft::GroundState& state);

  /// Records `scf_iteration` with its checks and its parts. The derivatives are those of the last ground
  /// state.
  io::KernelReport& finish(const std::vector<Vector3>& positions, const dft::Derivatives& derivatives);

 private:
  io::Check check_forces(std::vector<Vector3> positions, const dft::Derivatives& derivatives);

  Run& m_run;
  dft::BasisKind m_basis;
  dft::Convergence m_convergence;
  bool m_sustained;
  Stopwatch m_stopwatch;
  io::Breakdown m_parts;
  dft::Measure m_measure;
  dft::Scf m_scf;
  std::vector<double> m_seconds, m_communication;
  std::vector<double> m_residuals, m_lost_electrons, m_lost_energies;
};

/// How far an energy may be from a stored one: 2e-6 Hartree for each three atoms.
inline double energy_tolerance(std::size_t atoms) {
  return 2e-6 * std::max(1.0, static_cast<double>(atoms) / 3);
}

inline std::vector<double> flattened(const std::vector<Vector3>& vectors) {
  std::vector<double> numbers;
  for (const Vector3& vector : vectors) numbers.insert(numbers.end(), vector.begin(), vector.end());
  return numbers;
}

}  // namespace miniapp::workloads
