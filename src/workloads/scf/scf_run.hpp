#pragma once

#include "dft/scf.hpp"
#include "harness/iterations.hpp"
#include "workloads/scf/input.hpp"

namespace miniapp::workloads {

/// A run times one variant's self-consistent solver phase by phase, and makes the checks that hold at any
/// size.
class ScfRun {
 public:
  /// The run keeps a reference to the model.
  ScfRun(Run& run, const KohnShamInput& input, const dft::Model& model, Variant variant);
  ScfRun(const ScfRun&) = delete;
  ScfRun& operator=(const ScfRun&) = delete;
  ~ScfRun() = default;

  /// The loop calls use(solver) for each variant asked for, with its kernels tuned.
  static void for_each_variant(Run& run, const KohnShamInput& input, const dft::Model& model,
                               const std::function<void(ScfRun&)>& use);

  Variant variant() const { return m_scf.variant(); }
  dft::Scf& scf() { return m_scf; }
  const dft::Measure& measure() const { return m_measure; }

  /// `converge` iterates to the ground state, from the free atoms or the last ground state, and notes its
  /// errors.
  dft::GroundState converge();
  /// The result is true if the last call of `converge` met its tolerance, or had none to meet.
  bool converged() const { return m_convergence.fixed || m_residuals.back() <= m_convergence.tolerance; }

  /// `finish` records `scf_iteration` with its checks and its phases. The derivatives are those of the last
  /// ground state.
  io::KernelReport& finish(Work work, const dft::Derivatives& derivatives);

 private:
  Run& m_run;
  const dft::Model& m_model;
  Convergence m_convergence;
  Iterations m_iterations;
  dft::Measure m_measure;
  dft::Scf m_scf;

  std::vector<double> m_residuals, m_lost_electrons, m_lost_energies;
};

/// An energy may be this many Hartree from a stored one.
inline double energy_tolerance(std::size_t atoms) {
  constexpr double per_three_atoms = 2e-6;
  return per_three_atoms * std::max(1.0, static_cast<double>(atoms) / 3);
}

inline std::vector<double> flattened(const std::vector<Vector3>& vectors) {
  std::vector<double> numbers;
  for (const Vector3& vector : vectors) numbers.insert(numbers.end(), vector.begin(), vector.end());
  return numbers;
}

}  // namespace miniapp::workloads
