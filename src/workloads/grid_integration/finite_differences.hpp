#pragma once

#include "comm/collectives.hpp"
#include "io/report.hpp"
#include "math/lattice.hpp"
#include "miniapp/grid_integration.hpp"
#include "workloads/grid_integration/cutoff_points.hpp"

namespace miniapp::workloads {

/// Central differences of the density give the energy's slope along one seeded motion of all the atoms and
/// one seeded strain. Forces and stress must predict both slopes. One replica of the cell is enough.
class FiniteDifferences {
 public:
  /// Strain and stress are symmetric, so each is stored as its upper triangle.
  static constexpr int strain_components = 6;

  /// A short step seldom takes a point across an orbital's cutoff, but it must outweigh a position's
  /// rounding.
  static double step_in(const Cell& cell) {
    constexpr double shortest_step = 1e-7, step_per_bohr = 2e-9, longest_step = 1e-4;
    return std::clamp(step_per_bohr * (norm(cell[0]) + norm(cell[1]) + norm(cell[2])), shortest_step,
                      longest_step);
  }

  /// `crossing` lists the points that the step can take across a cutoff, where the energy is not smooth. They
  /// are left out of the differences, and their small share of the slopes comes from a plan's forces.
  FiniteDifferences(const Context& context, const OneReplica& one, const GridPart& part, bool meta_gga,
                    const std::vector<CutoffPoint>& crossing, const TermSizes& sizes, Random random)
      : m_meta_gga(meta_gga), m_volume(volume(one.system.structure.cell)) {
    const dft::System& system = one.system;
    draw_directions(system.structure.atoms.size(), random);
    const Structure wrapped = brought_into_cell(system.structure);
    const auto total = [&](double own) { return total_of_ranks(context, own); };
    std::vector<bool> is_crossing(one.v.size());
    for (const CutoffPoint& point : crossing) is_crossing[point.index] = true;

    double magnitude = 0;
    const auto energy = [&](double motion, double strain) {
      const Energy own = smooth_energy(context, one, part, displaced(wrapped, motion, strain), is_crossing);
      magnitude = own.magnitude;
      return total(own.sum);
    };
    const double step = step_in(system.structure.cell);
    m_slopes = {(energy(step, 0) - energy(-step, 0)) / (2 * step),
                (energy(0, step) - energy(0, -step)) / (2 * step)};
    if (total(static_cast<double>(crossing.size())) > 0) {
      const Slopes rest = crossing_slopes(context, one, part, crossing);
      m_slopes = {m_slopes.motion + total(rest.motion), m_slopes.strain + total(rest.strain)};
    }

    if (sizes.energy == 0) return;
    constexpr double least_share = 0.1;  // The density's own terms may cancel at every point.
    magnitude = std::max(total(magnitude), least_share * sizes.energy);
    // The atoms move in unrelated directions, so their terms add in quadrature.
    m_scales = {std::max(magnitude * sizes.atom_energies / sizes.energy, least_share * sizes.force),
                std::max(magnitude, least_share * m_volume * sizes.stress)};
  }

  void check(io::KernelReport& kernel, Numbers forces, Numbers stress, double tolerance) const {
    const Slopes slopes = predicted_by(forces, stress);
    kernel.checks.push_back({"forces against finite differences",
                             std::abs(slopes.motion - m_slopes.motion) / m_scales.motion, tolerance});
    kernel.checks.push_back({"stress against finite differences",
                             std::abs(slopes.strain - m_slopes.strain) / m_scales.strain, tolerance});
  }

 private:
  struct Slopes {
    double motion, strain;
  };

  /// This rank's share of the integral of V rho + W t comes with that of |V rho| + |W t|.
  struct Energy {
    double sum = 0, magnitude = 0;
  };

  void draw_directions(std::size_t atoms, Random random) {
    // No weight is small, so that no component's error can hide.
    const auto weight = [&](std::size_t n) {
      return (random.uniform(n) + std::copysign(1.0, random.uniform(n))) / 2;
    };
    for (std::size_t n = 0; n < 3 * atoms; ++n) m_motion.push_back(weight(n));
    for (std::size_t n = 0; n < strain_components; ++n) m_strain.push_back(weight(m_motion.size() + n));
    // Every axis is stretched, so that the shares of a pressure do not cancel.
    constexpr int xx = 0, yy = 3, zz = 5;
    for (const int diagonal : {xx, yy, zz}) m_strain[diagonal] = std::abs(m_strain[diagonal]);
  }

  /// The forces may be those of several replicas.
  Slopes predicted_by(Numbers forces, Numbers stress) const {
    double work = 0;
    for (std::size_t n = 0; n < forces.size(); ++n) work += forces[n] * m_motion[n % m_motion.size()];
    return {-work * static_cast<double>(m_motion.size()) / static_cast<double>(forces.size()),
            -m_volume * inner_product(stress, m_strain)};
  }

  Energy smooth_energy(const Context& context, const OneReplica& one, const GridPart& part,
                       const Structure& structure, const std::vector<bool>& is_crossing) const {
    GridIntegration<double> plan(context, structure, part.moved_to(structure));
    const auto d = upload(context.space, "miniapp::workload::grid_integration::matrix",
                          one.matrix.packed(plan.layout(), m_moves));
    const auto field =
        allocate<double*>(context.space, "miniapp::workload::grid_integration::field", one.v.size());
    const double point_volume = m_volume / static_cast<double>(point_count(part.grid()));
    Energy energy;
    const auto add_integral_with = [&](Numbers potential) {
      std::vector<double> values = download(context.space, field);
      for (std::size_t i = 0; i < values.size(); ++i) {
        energy.magnitude += point_volume * std::abs(potential[i] * values[i]);
        if (is_crossing[i]) values[i] = 0;
      }
      energy.sum += point_volume * inner_product(potential, values);
    };
    plan.density(d, field);
    add_integral_with(one.v);
    if (!m_meta_gga) return energy;
    plan.kinetic_density(d, field);
    add_integral_with(one.w);
    return energy;
  }

  Slopes crossing_slopes(const Context& context, const OneReplica& one, const GridPart& part,
                         const std::vector<CutoffPoint>& crossing) const {
    const ExecutionSpace& space = context.space;
    const std::string label = "miniapp::workload::grid_integration::";
    const auto only_there = [&](Numbers potential) {
      if (potential.empty()) return View<double*>();
      std::vector<double> values(potential.size());
      for (const CutoffPoint& point : crossing) values[point.index] = potential[point.index];
      return upload(space, label + "field", values);
    };
    GridIntegration<double> plan(context, one.system.structure, part);
    const auto d = upload(space, label + "matrix", one.matrix.packed(plan.layout()));
    const auto v = only_there(one.v), w = only_there(m_meta_gga ? one.w : Numbers());
    const auto forces = allocate<double* [3]>(space, label + "forces", one.system.structure.atoms.size());
    const auto stress = allocate<double*>(space, label + "stress", m_strain.size());
    plan.force_stress(v, d, forces, stress, w);
    return predicted_by(download(space, forces), download(space, stress));
  }

  /// In the cell, the atoms' positions have digits to spare for the step.
  Structure brought_into_cell(Structure structure) {
    const Cell inverse = dual(structure.cell);
    for (Atom& atom : structure.atoms) {
      std::ranges::transform(project(inverse, atom.position), m_moves.emplace_back().begin(),
                             [](double cells) { return -static_cast<int>(std::floor(cells)); });
      atom.position = atom.position + combine(m_moves.back(), structure.cell);
    }
    return structure;
  }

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

  bool m_meta_gga;
  double m_volume;
  std::vector<GridShape> m_moves;  ///< These lattice vectors bring the atoms into the cell.
  std::vector<double> m_motion;
  std::vector<double> m_strain;
  Slopes m_slopes{}, m_scales{1, 1};
};

}  // namespace miniapp::workloads
