#include <iomanip>

#include "dft/dynamics.hpp"
#include "workloads/constraints/own_atoms.hpp"
#include "workloads/scf/counts.hpp"
#include "workloads/scf/scf_run.hpp"

namespace miniapp::workloads {

namespace {

constexpr double bond_tolerance = 1e-6;
constexpr int most_time_steps = 1000000;

/// The result is the largest relative error in a bond's length.
double bond_error(const BondedSystem& bonded, const std::vector<double>& x) {
  std::vector<double> errors;
  errors.reserve(bonded.topology.constraints.size());
  for (const auto& [pair, length] : bonded.topology.constraints)
    errors.push_back(norm(bonded.bond(x, pair)) / length - 1);
  return largest_magnitude(errors);
}

class MdWorkload final : public Workload {
 public:
  MdWorkload(const io::Group& group, const Settings& settings)
      : m_input(group, settings, dft::BasisKind::orbitals, {"steps", "dt"}),
        m_frame(m_input.one().structure.cell),
        m_steps(group.whole_number("steps", 1, most_time_steps)),
        m_atomic_numbers(group.array("atomic_numbers", {io::any}).values) {
    const std::int64_t atoms = std::ssize(m_atomic_numbers);
    m_bonded.dt = group.numbers("dt", 1).front();
    constexpr double longest_dt = 1000;
    group.require(m_bonded.dt > 0 && m_bonded.dt <= longest_dt, "dt", "is ", m_bonded.dt,
                  ", not from 0 to 1000 atomic units");
    m_bonded.box = m_frame.box;
    m_bonded.topology = BondedSystem::read_topology(group, atoms);
    m_bonded.x_before = m_frame.components(dft::positions_of(m_input.one().structure));
    m_velocities = group.array("velocities", {atoms, 3}).values;
    group.require(largest_magnitude(m_velocities) * m_bonded.dt <= 1, "velocities",
                  "carry an atom over 1 bohr in a step");
    group.require(bond_error(m_bonded, m_bonded.x_before) <= bond_tolerance, "constraint_lengths",
                  "differ from the bonds in `positions` by more than ", bond_tolerance, " of their length");
    auto& answers =
        read_answers(group, {{"initial_energy", 1},
                             {"total_energy", m_steps},
                             {"trajectory", (m_steps + 1) * 3 * atoms * m_input.stored_replicas()}});
    if (!m_input.stored_answers_apply()) answers.set_aside();
  }

  io::Problem problem() const override {
    io::Problem problem = m_input.problem();
    problem["constraints"] = {point_count(m_input.replicas()) * std::ssize(m_bonded.topology.constraints)};
    problem["steps"] = {m_steps};
    return problem;
  }

  Memory peak_memory() const override {
    Memory memory = m_input.estimates().peak_memory();
    constexpr int bytes_per_atom_step = 2 * sizeof(Vector3);  // The host holds two copies of the trajectory.
    memory.host += bytes_per_atom_step *
                   static_cast<double>(m_steps * point_count(m_input.replicas()) * m_bonded.atoms());
    return memory;
  }

  double result_bytes() const override {
    const auto atoms = static_cast<double>(point_count(m_input.replicas()) * m_bonded.atoms());
    constexpr int numbers_per_step = 2;  // They are the energy and the bonds' error.
    return static_cast<double>(m_steps + 1) * (atoms * sizeof(Vector3) + numbers_per_step * sizeof(double));
  }

  Traffic traffic() const override { return {{"scf_iteration", m_input.estimates().bytes_per_iteration()}}; }
  void check_device() const override { m_input.check_device(); }

  void run(Run& run) const override {
    const dft::Model model = m_input.whole();
    const Work work = iteration_work(m_input, run.ranks());
    BondedSystem bonded;
    bonded.topology = OwnAtoms(m_bonded, m_input.replicas(), 0, 1).topology;
    bonded.box = m_bonded.replicated_box(m_input.replicas());
    dft::Motion motion{bonded.topology, {}, m_bonded.dt};
    std::vector<double> atomic_numbers;
    for (std::int64_t i = 0; i < bonded.atoms(); ++i) {
      const double* v = &m_velocities[3 * (i % m_bonded.atoms())];
      motion.velocities.push_back({v[0], v[1], v[2]});
      atomic_numbers.push_back(m_atomic_numbers[i % m_bonded.atoms()]);
    }
    run.result("atomic_numbers", {bonded.atoms()}, atomic_numbers);
    run.result("cell", {3, 3}, flattened({model.structure.cell.begin(), model.structure.cell.end()}));

    ScfRun::for_each_variant(run, m_input, model, [&](ScfRun& solver) {
      dft::Dynamics dynamics(
          run.context(), solver.scf(), model.structure, motion, [&] { return solver.converge(); },
          solver.measure());
      follow(run, solver, work, dynamics, bonded);
    });
  }

 private:
  /// The dynamics takes every step, or stops at the first that fails.
  void follow(Run& run, ScfRun& solver, Work work, dft::Dynamics& dynamics,
              const BondedSystem& bonded) const {
    const double initial = dynamics.state().energy + dynamics.kinetic_energy();
    std::vector<double> energies, bond_errors, trajectory = flattened(dynamics.positions());
    std::optional<LincsFault> fault;
    // Copies iterate in step, so they all stop if one must.
    while (least_of_ranks(run.settings().transport.get(), solver.converged() && !fault ? 1 : 0) > 0 &&
           std::ssize(energies) < m_steps) {
      dynamics.step();
      fault = dynamics.take_fault();
      energies.push_back(dynamics.state().energy + dynamics.kinetic_energy());
      bond_errors.push_back(bond_error(bonded, m_frame.components(dynamics.positions())));
      std::ranges::copy(flattened(dynamics.positions()), std::back_inserter(trajectory));
    }
    if (fault) run.note(fault->message());

    io::KernelReport& kernel = solver.finish(work, dynamics.derivatives());
    const std::int64_t steps = std::ssize(energies), atoms = bonded.atoms();
    const double drift = steps == 0 ? 0 : absolute_error(energies, {&initial, 1});
    kernel.checks.push_back({"no bond turns too far and no series diverges", fault ? 1.0 : 0.0, 0});
    kernel.checks.push_back({"bond lengths", largest_magnitude(bond_errors), bond_tolerance});
    constexpr int drift_over_energy_tolerance = 500;
    kernel.checks.push_back({"energy drift", drift, drift_over_energy_tolerance * energy_tolerance(atoms)});
    run.note(steps == 0 ? "no step was taken, because the first SCF did not converge"
                        : text(std::setprecision(1), std::scientific, "the energy drifted by at most ", drift,
                               " Ha, and the bonds by ", largest_magnitude(bond_errors), " of their length"));
    run.result("energy_drift", drift);
    run.result("max_bond_error", {steps}, bond_errors);

    run.answer(kernel, "initial_energy", {}, {initial}, energy_tolerance(atoms), absolute_error);
    run.answer(kernel, "total_energy", {steps}, energies, energy_tolerance(atoms), absolute_error);
    constexpr double position_tolerance = 1e-5;  // The unit is the bohr.
    run.answer(kernel, "trajectory", {steps + 1, atoms, 3}, trajectory, position_tolerance, absolute_error);
  }

  KohnShamInput m_input;
  dft::TriangularFrame m_frame;
  std::int64_t m_steps;
  std::vector<double> m_atomic_numbers, m_velocities;
  BondedSystem m_bonded;  ///< Its box and positions are in `m_frame`.
};

}  // namespace

std::unique_ptr<Workload> read_md(const io::Group& group, const Settings& settings) {
  return std::make_unique<MdWorkload>(group, settings);
}

}  // namespace miniapp::workloads
