#include "dft/dynamics.hpp"

namespace miniapp::dft {

namespace {

/// These settings far exceed a classical run's. They cost nothing beside an SCF, and hold the bonds to
/// rounding.
constexpr LincsSettings lincs_settings{.expansion_order = 12, .iterations = 4};

}  // namespace

Dynamics::Dynamics(const Context& context, Scf scf, const Structure& structure, Motion motion,
                   Converge converge, Measure measure)
    : m_space(context.space),
      m_scf(std::move(scf)),
      m_motion(std::move(motion)),
      m_converge(std::move(converge)),
      m_measure(std::move(measure)),
      m_frame(structure.cell),
      // Every rank moves every atom, which is quicker than any message.
      m_lincs({context.space, {}, context.launch}, m_motion.topology, lincs_settings, m_scf.variant()),
      m_positions(positions_of(structure)) {
  project_velocities();
  find_forces();
}

void Dynamics::step() {
  half_kick();
  m_measure("lincs", [&] {
    const Vectors before = to_lincs(m_positions);
    for (std::size_t i = 0; i < m_positions.size(); ++i)
      m_positions[i] = m_positions[i] + m_motion.dt * m_motion.velocities[i];
    const Vectors x = to_lincs(m_positions), v = to_lincs(m_motion.velocities);
    m_lincs.apply(m_frame.box, before, x, m_motion.dt, v);
    m_positions = from_lincs(x);
    m_motion.velocities = from_lincs(v);
  });
  m_scf.move_atoms(m_positions);
  find_forces();
  half_kick();
  m_measure("lincs", [&] { project_velocities(); });
}

double Dynamics::kinetic_energy() const {
  double energy = 0;
  for (std::size_t i = 0; const Vector3& v : m_motion.velocities)
    energy += m_motion.topology.masses[i++] * dot(v, v) / 2;
  return energy;
}

void Dynamics::find_forces() {
  m_state = m_converge();
  m_derivatives = m_scf.derivatives();
}

void Dynamics::half_kick() {
  const auto& masses = m_motion.topology.masses;
  const auto& gradients = m_derivatives.by_position;
  Vector3 net_gradient{};
  double mass = 0;
  for (std::size_t i = 0; i < masses.size(); ++i) {
    net_gradient = net_gradient + gradients[i];
    mass += masses[i];
  }
  for (std::size_t i = 0; Vector3 & v : m_motion.velocities) {
    v = v - m_motion.dt / 2 * (1 / masses[i] * gradients[i] - 1 / mass * net_gradient);
    ++i;
  }
}

void Dynamics::project_velocities() {
  const Vectors v = to_lincs(m_motion.velocities);
  m_lincs.project_velocities(m_frame.box, to_lincs(m_positions), v);
  m_motion.velocities = from_lincs(v);
}

Dynamics::Vectors Dynamics::to_lincs(const std::vector<Vector3>& vectors) const {
  auto view = allocate<double* [3]>(m_space, "miniapp::dft::dynamics::vectors", vectors.size());
  const std::vector<double> components = m_frame.components(vectors);
  Kokkos::deep_copy(m_space, flat(view), HostView<const double*>(components.data(), components.size()));
  m_space.fence("miniapp::dft::dynamics::to_lincs");
  return view;
}

std::vector<Vector3> Dynamics::from_lincs(const Vectors& vectors) const {
  auto turned =
      download(m_space, View<Vector3*>(reinterpret_cast<Vector3*>(vectors.data()), vectors.extent(0)));
  for (Vector3& vector : turned) vector = combine(vector, m_frame.axes);
  return turned;
}

}  // namespace miniapp::dft
