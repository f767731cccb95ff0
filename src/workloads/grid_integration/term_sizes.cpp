// At a point, the terms D_ij p_i p_j have a root sum of squares of at most max |D| times the sum of p_i^2. By
// Unsold's theorem an atom's share of that sum is spherical, so no harmonic need be evaluated.

#include "workloads/grid_integration/term_sizes.hpp"

#include <algorithm>

#include "core/host_loops.hpp"
#include "math/grid_blocks.hpp"
#include "math/structure.hpp"

namespace miniapp::workloads {

namespace {

/// The plain forms multiply the orbitals' values, and the meta-GGA forms their gradients.
constexpr int orders = 2;

double square(double x) { return x * x; }

/// An envelope holds the sums of p^2 and of |grad p|^2 over a species's orbitals, in each piece of its
/// tables.
struct Envelope {
  Envelope(const Species& species, double cell_volume) : pieces(species.functions.front().values.size()) {
    const double h = species.spacing;
    double values = 0, squares = 0, squared_gradients = 0;  // These are integrals over all space.
    for (std::size_t i = 0; i + 1 < pieces.size(); ++i) {
      const double r = h * static_cast<double>(i + 1), shell = 4 * pi * r * r * h;
      for (const auto& [l, radial] : species.functions) {
        const double harmonics = (2 * l + 1) / (4 * pi);
        const double larger = std::max(square(radial[i]), square(radial[i + 1]));
        pieces[i][0] += harmonics * larger;
        pieces[i][1] +=
            harmonics * (square((radial[i + 1] - radial[i]) / h) + l * (l + 1) * larger / (r * r));
      }
      values += shell * std::sqrt(pieces[i][0]);
      squares += shell * pieces[i][0];
      squared_gradients += shell * pieces[i][1];
    }
    if (squares == 0) return;
    wave_number = std::sqrt(squared_gradients / squares);
    images = std::max(1.0, square(values) / (squares * cell_volume));
  }

  std::vector<std::array<double, orders>> pieces;
  double wave_number = 1;  ///< A gradient is about this many times its orbital, per bohr.
  double images = 1;       ///< About this many periodic images of an atom add up at a point.
};

/// These describe one atom's envelope over the grid's points.
struct AtomSums {
  double peak = 0, sum = 0, squares = 0, with_potential = 0;
  double slope_with_potential = 0, strain_with_potential = 0;

  void add(double envelope, double slope, double r, double potential) {
    peak = std::max(peak, envelope);
    sum += envelope;
    squares += square(envelope);
    with_potential += envelope * std::abs(potential);
    slope_with_potential += slope * std::abs(potential);
    strain_with_potential += r * slope * std::abs(potential);
  }
};

using AllSums = std::vector<std::array<AtomSums, orders>>;

/// Peaks become the largest of any rank, and all else the sum.
void merge(Transport& ranks, AllSums& all) {
  std::vector<double> peaks;
  for (const auto& atom : all) std::ranges::transform(atom, std::back_inserter(peaks), &AtomSums::peak);
  ranks.keep_largest(peaks);
  ranks.sum(std::span(&all.front().front().peak, all.size() * sizeof(all.front()) / sizeof(double)));
  for (std::size_t n = 0; n < peaks.size(); ++n) all[n / orders][n % orders].peak = peaks[n];
}

AllSums sum_over_grid(const OneReplica& one, const std::vector<Envelope>& envelopes) {
  const Structure& structure = one.system.structure;
  AllSums all(structure.atoms.size());
  const auto sum_some = [&](Range atoms) {
    for (auto a = atoms.begin; a < atoms.end; ++a) {
      const Species& species = structure.species[structure.atoms[a].species];
      const Envelope& envelope = envelopes[structure.atoms[a].species];
      std::array<AtomSums, orders> sums;
      const auto add_point = [&](std::int64_t index, const Vector3& d) {
        const double r = norm(d);
        const auto& piece = envelope.pieces[static_cast<std::size_t>(r / species.spacing)];
        const double values = envelope.images * piece[0], gradients = envelope.images * piece[1];
        const double q = envelope.wave_number;
        // The slope of p^2 is 2 p grad p, which is at most q p^2 + |grad p|^2 / q even beside a node.
        sums[0].add(values, q * values + gradients / q, r, one.v[index]);
        if (one.forms > 1) sums[1].add(gradients, 2 * q * gradients, r, one.w[index]);
      };
      for_each_point_near(structure.cell, one.points, structure.atoms[a].position, species.cutoff(),
                          add_point);
      all[a] = sums;
    }
  };
  for_ranges(std::ssize(all), sum_some, 1);
  if (one.ranks) merge(*one.ranks, all);
  return all;
}

}  // namespace

std::vector<TermSizes> term_sizes(const OneReplica& one) {
  const Structure& structure = one.system.structure;
  const double cell_volume = volume(structure.cell);
  const double point_volume = cell_volume / static_cast<double>(point_count(one.system.grid));
  std::vector<Envelope> envelopes;
  for (const Species& species : structure.species) envelopes.emplace_back(species, cell_volume);
  const AllSums sums = sum_over_grid(one, envelopes);
  const auto first = first_orbitals(structure);

  std::vector<TermSizes> sizes(one.forms);
  for (std::size_t a = 0; a < sums.size(); ++a) {
    const Envelope& envelope = envelopes[structure.atoms[a].species];
    const double weight = one.matrix.largest_in_rows({first[a], first[a + 1]});
    double diagonal = 0;  // This is the sum of the atom's diagonal elements of H.
    double force = 0, virial = 0;
    for (std::size_t order = 0; order < sizes.size(); ++order) {
      const AtomSums& own = sums[a][order];
      TermSizes& size = sizes[order];
      size.point = std::max(size.point, weight * envelope.images * own.peak);
      size.integral += weight * point_volume * own.sum;
      size.field_projection =
          std::hypot(size.field_projection, weight * std::sqrt(envelope.images * own.squares));

      diagonal += point_volume * own.with_potential;
      size.element = std::max(size.element, diagonal / static_cast<double>(first[a + 1] - first[a]));
      size.matrix_projection = std::hypot(size.matrix_projection, diagonal);
      const double energy = weight * diagonal;
      size.energy += energy;
      size.atom_energies = std::hypot(size.atom_energies, energy);
      force += weight * point_volume * own.slope_with_potential;
      size.force = std::max(size.force, force);
      virial += weight * point_volume * own.strain_with_potential;
      size.stress += virial / cell_volume;

      size.weight = std::max(size.weight, weight);
      size.peak_orbital = std::max(size.peak_orbital, std::sqrt(own.peak));
      size.wave_number = std::max(size.wave_number, envelope.wave_number);
    }
  }
  return sizes;
}

}  // namespace miniapp::workloads
