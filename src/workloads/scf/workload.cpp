// The kinds lcao_scf and pw_scf differ only in their basis, so they share one workload.

#include <numeric>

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

/// The tolerances are absolute, in Hartree atomic units.
struct Tolerances {
  double energy, eigenvalue, force, stress;
};

Tolerances usual_tolerances(const dft::Model& model) {
  constexpr double eigenvalue = 1e-5, force = 1e-5, stress = 1e-7;
  return {energy_tolerance(model.structure.atoms.size()), eigenvalue, force, stress};
}

/// A cutoff takes other plane waves in each supercell, so their answers only scatter round the bulk's.
Tolerances bulk_tolerances(const dft::Model& one) {
  constexpr int scatter = 200, energy_scatter = 500;
  const Tolerances usual = usual_tolerances(one);
  if (one.basis == dft::BasisKind::orbitals) return usual;
  return {energy_scatter * usual.energy, scatter * usual.eigenvalue, scatter * usual.force,
          scatter * usual.stress};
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
                             {"stress", 3 * 3},
                             {"bulk_energy", 1},
                             {"bulk_mean_eigenvalue", 1},
                             {"bulk_forces", 3 * std::ssize(one.structure.atoms)},
                             {"bulk_stress", 3 * 3}});
    if (!m_input.stored_answers_apply()) answers.set_aside("bulk");
  }

  io::Problem problem() const override { return m_input.problem(); }
  Memory peak_memory() const override { return m_input.estimates().peak_memory(); }
  Traffic traffic() const override { return {{"scf_iteration", m_input.estimates().bytes_per_iteration()}}; }
  void check_device() const override { m_input.check_device(); }

  void run(Run& run) const override {
    const dft::Model model = m_input.whole();
    const Work work = iteration_work(m_input, run.ranks());
    ScfRun::for_each_variant(run, m_input, model, [&](ScfRun& solver) {
      const dft::GroundState state = solver.converge();
      const dft::Derivatives derivatives = solver.scf().derivatives();
      io::KernelReport& kernel = solver.finish(work, derivatives);

      const auto& strain = derivatives.by_strain;
      const std::vector<double> forces = forces_of(derivatives);
      const std::vector<double> stress =
          scaled(full_tensor({strain.begin(), strain.end()}), -1 / volume(model.structure.cell));
      const Tolerances usual = usual_tolerances(model);
      run.answer(kernel, "energy", {}, {state.energy}, usual.energy, absolute_error);
      run.answer(kernel, "eigenvalues", {model.bands}, state.eigenvalues, usual.eigenvalue, absolute_error);
      run.answer(kernel, "forces", {std::ssize(model.structure.atoms), 3}, forces, usual.force,
                 absolute_error);
      run.answer(kernel, "stress", {3, 3}, stress, usual.stress, absolute_error);
      check_bulk(kernel, state, forces, stress);
    });
  }

 private:
  /// The bulk's answers are those of one replica in an endless crystal, so they hold at any large
  /// replication.
  void check_bulk(io::KernelReport& kernel, const dft::GroundState& state, Numbers forces,
                  Numbers stress) const {
    const Tolerances allowed = bulk_tolerances(m_input.one());
    const double energy = state.energy / static_cast<double>(point_count(m_input.replicas()));
    const double mean = std::reduce(state.eigenvalues.begin(), state.eigenvalues.end()) /
                        static_cast<double>(state.eigenvalues.size());
    stored().check(kernel, "bulk_energy", {&energy, 1}, allowed.energy, absolute_error);
    stored().check(kernel, "bulk_mean_eigenvalue", {&mean, 1}, allowed.eigenvalue, absolute_error);
    stored().check(kernel, "bulk_forces", forces, allowed.force, absolute_error);
    stored().check(kernel, "bulk_stress", stress, allowed.stress, absolute_error);
    if (!stored().find("bulk_forces")) return;
    kernel.checks.push_back({"the same forces in every replica",
                             absolute_error(forces, forces.first(3 * m_input.one().structure.atoms.size())),
                             usual_tolerances(m_input.one()).force});
  }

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
