#include "workloads/scf/scf_run.hpp"

#include <iomanip>

namespace miniapp::workloads {

ScfRun::ScfRun(Run& run, const Settings& settings, const dft::Model& model,
               const dft::Convergence& convergence, Variant variant)
    : m_run(run),
      m_basis(model.basis),
      m_convergence(convergence),
      m_sustained(settings.sustain_seconds > 0),
      m_measure([this, &settings](const std::string& part, const std::function<void()>& work) {
        m_run.progress(part);
        m_run.space().fence("miniapp::run::before_part");
        const Stopwatch stopwatch;
        settings.invoke(part, work);
        m_run.space().fence("miniapp::run::part");
        m_parts.add(part, stopwatch.seconds());
      }),
      m_scf(run.context(), model, variant, m_measure) {}

bool ScfRun::add(const dft::GroundState& state) {
  m_seconds.insert(m_seconds.end(), state.seconds.begin(), state.seconds.end());
  m_communication.insert(m_communication.end(), state.communication.begin(), state.communication.end());
  m_residuals.push_back(state.residual);
  m_lost_electrons.push_back(state.lost_electrons);
  m_lost_energies.push_back(state.lost_energy);
  if (m_convergence.fixed || state.residual <= m_convergence.tolerance) return true;
  m_run.note(text("the SCF did not converge in ", state.seconds.size(), " iterations"));
  return false;
}

/// Central differences of the energy, along one seeded displacement of all the atoms.
io::Check ScfRun::check_forces(std::vector<Vector3> positions, const dft::Derivatives& derivatives) {
  constexpr double step = 2e-4;
  std::vector<Vector3> behind = positions;
  double slope = 0;
  for (std::size_t n = 0; n < 3 * positions.size(); ++n) {
    const double direction = Random{1}.uniform(n);
    positions[n / 3][n % 3] += step * direction;
    behind[n / 3][n % 3] -= step * direction;
    slope += direction * derivatives.by_position[n / 3][n % 3];
  }
  const double difference = (m_scf.frozen_energy(positions) - m_scf.frozen_energy(behind)) / (2 * step);
  // As in ABACUS, the ions feel the density after it has been scaled to the right number of electrons.
  return {"forces against finite differences", std::abs(difference - slope) / std::sqrt(positions.size()),
          2e-6 + 20 * std::abs(m_lost_electrons.back())};
}

io::KernelReport& ScfRun::finish(const std::vector<Vector3>& positions, const dft::Derivatives& derivatives) {
  io::Breakdown parts = m_parts;
  parts.seconds = m_stopwatch.seconds();
  const double residual = largest_magnitude(m_residuals);
  io::KernelReport checked;
  if (!m_convergence.fixed) checked.checks.push_back({"convergence", residual, m_convergence.tolerance});
  // Orbitals lose a little on any grid, and much on a coarse one.
  checked.checks.push_back({"electrons on the grid", largest_magnitude(m_lost_electrons),
                            m_basis == dft::BasisKind::orbitals ? 1e-2 : 1e-9});
  checked.checks.push_back(
      {"levels against the energy of the density", largest_magnitude(m_lost_energies), 1e-8});
  checked.checks.push_back(
      {"the stress is finite", std::isfinite(largest_magnitude(derivatives.by_strain)) ? 0.0 : 1.0, 0});
  if (checked.verified()) checked.checks.push_back(check_forces(positions, derivatives));

  const Work work{m_scf.flops(), m_scf.bytes()};
  const auto again = [&] { m_scf.converge({.iterations = 1, .fixed = true}); };
  const auto warm = m_seconds.begin() + (m_seconds.size() > 1 ? 1 : 0);
  io::KernelReport& kernel = m_sustained ? m_run.time(
                                               "scf_iteration", work, [] {}, again)
                                         : m_run.record("scf_iteration", work, {warm, m_seconds.end()});
  if (!m_sustained && !m_communication.empty())
    kernel.communication_seconds =
        io::summarise({m_communication.begin() + (warm - m_seconds.begin()), m_communication.end()}).median;
  kernel.checks = checked.checks;
  kernel.cache_bytes = m_scf.cache_bytes();
  kernel.breakdown = parts;
  m_run.offer_rate(kernel.flops, "flop/s", {&kernel});
  m_run.note(text(m_seconds.size(), " iterations left a residual of ", std::setprecision(1), std::scientific,
                  residual));
  return kernel;
}

}  // namespace miniapp::workloads
