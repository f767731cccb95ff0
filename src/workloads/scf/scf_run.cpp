#include "workloads/scf/scf_run.hpp"

#include <iomanip>

#include "workloads/scf/counts.hpp"
#include "workloads/scf/finite_differences.hpp"

namespace miniapp::workloads {

namespace {

// An iterative eigensolver takes more steps than are counted while the bands' error
// exceeds a share of the density's.

constexpr int most_steps = 40;
constexpr double density_error_over_band_error = 30;

dft::Effort effort_after(double residual, bool fixed) {
  return {counted_steps, fixed ? counted_steps : most_steps, residual / density_error_over_band_error};
}

}  // namespace

ScfRun::ScfRun(Run& run, const KohnShamInput& input, const dft::Model& model, Variant variant)
    : m_run(run),
      m_model(model),
      m_convergence(input.convergence()),
      m_iterations(run, "scf"),
      m_measure(std::bind_front(&Iterations::phase, &m_iterations)),
      m_scf(run.context(), model, variant, m_measure, input.estimates().band_group_ranks()) {
  const int ranks = run.settings().ranks, members = input.estimates().band_group_ranks();
  if (ranks == 1) return;
  if (model.basis == dft::BasisKind::plane_waves)
    run.note(text("the ranks form ", ranks / members, " band groups of ", members));
  const DenseGrid grid = input.estimates().dense_grid();
  run.note(grid.size() == 1
               ? "rank 0 alone solves the eigenproblems, with the back end's library"
               : text(grid.with_elpa ? "ELPA" : "ScaLAPACK", " solves the eigenproblems, on the CPUs of ",
                      grid.rows, " x ", grid.columns, " ranks"));
}

void ScfRun::for_each_variant(Run& run, const KohnShamInput& input, const dft::Model& model,
                              const std::function<void(ScfRun&)>& use) {
  const bool in_orbitals = model.basis == dft::BasisKind::orbitals;
  const int members = input.estimates().band_group_ranks();
  const auto make_trial = [&](Variant variant) {
    return in_orbitals ? dft::try_orbital_kernels(run.context(), model, variant)
                       : dft::try_plane_wave_kernels(run.context(), model, variant, members);
  };
  run.for_each_tuned_solver(
      in_orbitals ? "potential_matrix, density" : "apply_gamma", "double", make_trial,
      [&](Variant variant) { return ScfRun(run, input, model, variant); }, use);
}

dft::GroundState ScfRun::converge() {
  dft::GroundState state{.residual = 1};
  m_scf.restart();
  const int iterations =
      m_iterations.iterate([&] { state = m_scf.iterate(effort_after(state.residual, m_convergence.fixed)); },
                           [&](int so_far) {
                             const double tolerance = m_convergence.fixed ? -1 : m_convergence.tolerance;
                             return so_far < m_convergence.iterations && state.residual > tolerance;
                           });

  const dft::BandEnergy bands = m_scf.band_energy();
  m_residuals.push_back(state.residual);
  m_lost_electrons.push_back(state.lost_electrons);
  m_lost_energies.push_back((bands.eigenvalues - bands.bare - bands.in_potential) / m_model.electrons());
  if (!converged()) {
    m_run.note(text("the SCF did not converge in ", iterations, " iterations",
                    m_model.smearing > 0 ? "" : "; if the system has no gap, it needs a smearing"));
  }
  constexpr double negligible_occupation = 1e-5;
  if (m_model.smearing > 0 && state.occupations.electrons.back() > negligible_occupation)
    m_run.note("the highest band is not empty, so more `bands` would change the answers");
  return state;
}

io::KernelReport& ScfRun::finish(Work work, const dft::Derivatives& derivatives) {
  m_iterations.end_span();
  const double residual = largest_magnitude(m_residuals);
  io::KernelReport checked;
  if (!m_convergence.fixed) checked.checks.push_back({"convergence", residual, m_convergence.tolerance});
  // Orbitals lose a little charge on any grid, and much on a coarse one.
  constexpr double orbital_charge_tolerance = 1e-2, plane_wave_charge_tolerance = 1e-9;
  constexpr double band_energy_tolerance = 1e-8;  // The unit is Hartree per electron.
  checked.checks.push_back(
      {"electrons on the grid", largest_magnitude(m_lost_electrons),
       m_model.basis == dft::BasisKind::orbitals ? orbital_charge_tolerance : plane_wave_charge_tolerance});
  checked.checks.push_back({"levels against the energy of the density", largest_magnitude(m_lost_energies),
                            band_energy_tolerance});
  if (checked.verified())
    std::ranges::copy(check_derivatives(m_scf, derivatives, m_model.electrons()),
                      std::back_inserter(checked.checks));

  io::KernelReport& kernel = m_iterations.report("scf_iteration", work, [&] {
    m_scf.restart();
    m_scf.iterate(effort_after(1, true));
  });
  kernel.checks = checked.checks;
  kernel.cache_bytes = m_scf.cache_bytes();

  m_run.offer_rate(kernel.flops, "flop/s", {&kernel}, {1, "SCF iterations/s"});
  m_run.note(text(m_iterations.count(), " iterations left a residual of ", std::setprecision(1),
                  std::scientific, residual));
  return kernel;
}

}  // namespace miniapp::workloads
