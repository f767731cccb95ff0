// The kinds lcao_scf and pw_scf differ only in their basis, so they share one workload.

#include "workloads/scf/counts.hpp"
#include "workloads/scf/scf_run.hpp"

namespace miniapp::workloads {

namespace {

/// The forces have their mean taken out, as ABACUS's do.
std::vector<double> forces_of(const dft::Derivatives& derivatives) {
  std::vector<Vector3> forces = derivatives.by_position;
  Vector3 mean{};
  for (const Vector3& gradient : forces) mean = mean + 1 / static_cast<double>(forces.size()) * gradient;
  for (Vector3& force : forces) force = mean - force;
  return flattened(forces);
}

class ScfWorkload final : public Workload {
 public:
  ScfWorkload(const io::Group& group, const Settings& settings, dft::BasisKind basis)
      : m_input(group, settings, basis) {
    const dft::Model& one = m_input.one();
    auto& answers =
        read_answers(group, {{"energy", 1},
                             {"eigenvalues", m_input.stored_replicas() * one.bands},
                             {"forces", m_input.stored_replicas() * 3 * std::ssize(one.structure.atoms)},
                             {"stress", 3 * 3}});
    if (!m_input.stored_answers_apply()) answers.set_aside();
  }

  io::Problem problem() const override { return m_input.problem(); }
  Memory peak_memory() const override { return m_input.estimates().peak_memory(); }
  Traffic traffic() const override { return {{"scf_iteration", m_input.estimates().bytes_per_iteration()}}; }
  void check_device() const override { m_input.check_device(); }

  void run(Run& run) const override {
    const dft::Model model = m_input.whole();
    const Work work = iteration_work(m_input, run.ranks());
    const auto make = [&](Variant variant) { return ScfRun(run, m_input, model, variant); };
    run.for_each_plan("double", make, [&](ScfRun& solver) {
      const dft::GroundState state = solver.converge();
      const dft::Derivatives derivatives = solver.scf().derivatives();
      io::KernelReport& kernel = solver.finish(work, derivatives);

      // The tolerances are absolute, in Hartree atomic units.
      constexpr double eigenvalue_tolerance = 1e-5, force_tolerance = 1e-5, stress_tolerance = 1e-7;
      const auto& strain = derivatives.by_strain;
      run.answer(kernel, "energy", {}, {state.energy}, energy_tolerance(model.structure.atoms.size()),
                 absolute_error);
      run.answer(kernel, "eigenvalues", {model.bands}, state.eigenvalues, eigenvalue_tolerance,
                 absolute_error);
      run.answer(kernel, "forces", {std::ssize(model.structure.atoms), 3}, forces_of(derivatives),
                 force_tolerance, absolute_error);
      run.answer(kernel, "stress", {3, 3},
                 scaled(full_tensor({strain.begin(), strain.end()}), -1 / volume(model.structure.cell)),
                 stress_tolerance, absolute_error);
    });
  }

 private:
  KohnShamInput m_input;
};

}  // namespace

std::unique_ptr<Workload> read_lcao_scf(const io::Group& group, const Settings& settings) {
  return std::make_unique<ScfWorkload>(group, settings, dft::BasisKind::orbitals);
}

std::unique_ptr<Workload> read_pw_scf(const io::Group& group, const Settings& settings) {
  return std::make_unique<ScfWorkload>(group, settings, dft::BasisKind::plane_waves);
}

}  // namespace miniapp::workloads
