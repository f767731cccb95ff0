#pragma once

#include "comm/collectives.hpp"
#include "io/report.hpp"
#include "math/lattice.hpp"
#include "miniapp/grid_integration.hpp"
#include "workloads/grid_integration/problem.hpp"

namespace miniapp::workloads {

/// Central differences of the density give the energy's slope along one seeded motion of all the atoms and
/// one seeded strain. Forces and stress must predict both slopes. One replica of the cell is enough.
class FiniteDifferences {
 public:
  /// Strain and stress are symmetric, so each is stored as its upper triangle.
  static constexpr int strain_components = 6;

  FiniteDifferences(const Context& context, const dft::System& system, const DensityMatrix& matrix,
                    const std::vector<double>& v, const std::vector<double>& w, Random random)
      : m_volume(volume(system.structure.cell)),
        m_motion(3 * system.structure.atoms.size()),
        m_strain(strain_components) {
    for (std::size_t n = 0; n < m_motion.size(); ++n) m_motion[n] = random.uniform(n);
    for (std::size_t n = 0; n < m_strain.size(); ++n) m_strain[n] = random.uniform(m_motion.size() + n);

    const auto energy = [&](double motion, double strain) {
      GridIntegration<double> plan(context, displaced(system.structure, motion, strain), system.grid);
      const auto d =
          upload(context.space, "miniapp::workload::grid_integration::matrix", matrix.packed(plan.layout()));
      const auto field =
          allocate<double*>(context.space, "miniapp::workload::grid_integration::field", v.size());
      plan.density(d, field);
      double sum = inner_product(v, download(context.space, field));
      if (!w.empty()) {
        plan.kinetic_density(d, field);
        sum += inner_product(w, download(context.space, field));
      }
      return total_of_ranks(context.communicator.transport.get(),
                            sum * m_volume / static_cast<double>(v.size()));
    };
    constexpr double step = 1e-7;
    m_motion_slope = (energy(step, 0) - energy(-step, 0)) / (2 * step);
    m_strain_slope = (energy(0, step) - energy(0, -step)) / (2 * step);
    m_scale = std::abs(energy(0, 0));
  }

  void check(io::KernelReport& kernel, const std::vector<double>& forces, const std::vector<double>& stress,
             double tolerance) const {
    double slope = 0;
    for (std::size_t n = 0; n < forces.size(); ++n) slope -= forces[n] * m_motion[n % m_motion.size()];
    slope *= static_cast<double>(m_motion.size()) / static_cast<double>(forces.size());
    const double scale = m_scale == 0 ? 1 : m_scale;
    kernel.checks.push_back(
        {"forces against finite differences", std::abs(slope - m_motion_slope) / scale, tolerance});
    kernel.checks.push_back({"stress against finite differences",
                             std::abs(m_volume * inner_product(stress, m_strain) + m_strain_slope) / scale,
                             tolerance});
  }

 private:
  Structure displaced(Structure structure, double motion, double strain) const {
    const auto& e = m_strain;
    const Cell upper{{{e[0], e[1], e[2]}, {0, e[3], e[4]}, {0, 0, e[5]}}};
    for (Vector3& row : structure.cell) row = row + strain * project(upper, row);
    for (auto along = m_motion.begin(); Atom & atom : structure.atoms) {
      atom.position = atom.position + strain * project(upper, atom.position) +
                      motion * Vector3{along[0], along[1], along[2]};
      along += 3;
    }
    return structure;
  }

  double m_volume;
  std::vector<double> m_motion;
  std::vector<double> m_strain;
  double m_motion_slope;
  double m_strain_slope;
  double m_scale;
};

}  // namespace miniapp::workloads
