#include "workloads/grid_integration/cutoff_points.hpp"

#include <algorithm>

#include "core/host_loops.hpp"
#include "math/grid_blocks.hpp"
#include "math/spline.hpp"

namespace miniapp::workloads {

namespace {

/// The result is the root of the sum of |grad p|^2 over a species's orbitals, just inside the cutoff.
double last_slope(const Species& species) {
  double squares = 0;
  for (const auto& [l, values] : species.functions) {
    const std::vector<Cubic> spline = radial_spline(values, species.spacing, l);
    const Cubic& last = spline[spline.size() - 2];  // The piece after it is zero.
    const double slope = cubic_slope(last.c, 1.0) / species.spacing * std::pow(species.cutoff(), l);
    squares += (2 * l + 1) / (4 * pi) * slope * slope;
  }
  return std::sqrt(squares);
}

}  // namespace

std::vector<CutoffPoint> points_near_cutoffs(const OneReplica& one, double step) {
  const Structure& structure = one.system.structure;
  const auto search = [&](Range atoms) {
    std::vector<CutoffPoint> found;
    for (auto a = static_cast<int>(atoms.begin); a < atoms.end; ++a) {
      const double cutoff = structure.species[structure.atoms[a].species].cutoff();
      // The motion is shorter than two steps, and the strain stretches no line by as much as three.
      const double window = step * (2 + 3 * cutoff), inner = std::max(cutoff - window, 0.0);
      const auto keep_if_near = [&](std::int64_t index, const Vector3& d) {
        if (dot(d, d) >= inner * inner) found.push_back({a, index, std::abs(norm(d) - cutoff)});
      };
      for_each_point_near(structure.cell, one.points, structure.atoms[a].position, cutoff + window,
                          keep_if_near);
    }
    return found;
  };
  const auto join = [](std::vector<CutoffPoint> all, const std::vector<CutoffPoint>& more) {
    all.insert(all.end(), more.begin(), more.end());
    return all;
  };
  return reduce_ranges(std::ssize(structure.atoms), std::vector<CutoffPoint>(), search, join, 1);
}

CutoffAllowance allow_for_cutoffs(const OneReplica& one, const std::vector<CutoffPoint>& points,
                                  const std::vector<TermSizes>& sizes, double of_terms) {
  constexpr double rounding = 1e-8;  // Even the farthest atom is placed to within this many bohr.
  constexpr double cap = 1e-4;       // This is a fraction of the terms.
  const Structure& structure = one.system.structure;
  const double cell_volume = volume(structure.cell);
  const double point_volume = cell_volume / static_cast<double>(point_count(one.system.grid));
  std::vector<double> slopes;
  for (const Species& species : structure.species) slopes.push_back(last_slope(species));

  // Each undecided slope multiplies other orbitals, which are taken to be at their peaks.
  const TermSizes &plain = sizes.front(), &meta_gga = sizes.back();
  std::vector<TermSizes> undecided(2);
  std::vector forces(2, std::vector<double>(structure.atoms.size()));
  for (const auto& [atom, index, gap] : points) {
    if (gap > rounding) continue;
    const Species& species = structure.species[structure.atoms[atom].species];
    const double slope = slopes[structure.atoms[atom].species];
    const double with_value = 2 * slope * plain.peak_orbital;
    const double with_gradient = 2 * slope * meta_gga.peak_orbital;
    const double from_v = point_volume * std::abs(one.v[index]) * with_value;
    const double from_w = one.forms == 1 ? 0 : point_volume * std::abs(one.w[index]) * with_gradient;
    undecided[1].field_projection += plain.weight * with_gradient;
    undecided[1].matrix_projection += from_w;
    for (const int form : {0, 1}) {
      const double force = plain.weight * (from_v + form * plain.wave_number * from_w);
      forces[form][atom] += force;
      undecided[form].stress += force * species.cutoff() / cell_volume;
    }
  }

  CutoffAllowance allowance{sizes};
  for (std::size_t form = 0; form < sizes.size(); ++form) {
    add_up_ranks(one.ranks, forces[form]);
    for (const auto sum : {&TermSizes::field_projection, &TermSizes::matrix_projection, &TermSizes::stress})
      undecided[form].*sum = total_of_ranks(one.ranks, undecided[form].*sum);
    undecided[form].force = std::ranges::max(forces[form]);
    for (const auto output : {&TermSizes::field_projection, &TermSizes::matrix_projection, &TermSizes::force,
                              &TermSizes::stress}) {
      const double wanted = undecided[form].*output, most = cap * sizes[form].*output;
      allowance.sizes[form].*output += std::min(wanted, most) / of_terms;
      allowance.capped = allowance.capped || wanted > most;
    }
  }
  return allowance;
}

}  // namespace miniapp::workloads
