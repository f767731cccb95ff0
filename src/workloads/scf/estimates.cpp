#include "workloads/scf/estimates.hpp"

#include <algorithm>

#include "comm/transport.hpp"
#include "core/host_loops.hpp"
#include "math/lattice.hpp"
#include "math/panels.hpp"
#include "math/structure.hpp"
#include "workloads/scf/counts.hpp"

namespace miniapp::workloads {

namespace {

constexpr double real = sizeof(double), complex = 2 * real;
constexpr int density_cutoff_ratio = 4;

}  // namespace

ScfEstimates::ScfEstimates(const Settings& settings, const dft::Model& one, GridShape replicas)
    : m_settings(settings), m_one(one), m_replicas(replicas) {
  m_settings.precision = Precision::bits64;
  for (int a = 0; a < 3; ++a) {
    m_grid[a] = replicas[a] * one.grid[a];
    m_cell[a] = replicas[a] * one.structure.cell[a];
  }
  const auto copies = static_cast<double>(point_count(replicas));
  m_bands = copies * one.bands;
  m_orbitals = copies * static_cast<double>(first_orbitals(one.structure).back());
  m_projectors = copies * static_cast<double>(one.projector_strengths().size());
}

double ScfEstimates::order() const { return in_plane_waves() ? dft::lobpcg_blocks * m_bands : m_orbitals; }

DenseGrid ScfEstimates::dense_grid() const {
  const auto whole = [](double order) { return std::llround(std::min(order, 0x1p62)); };
  return {*m_settings.launch, m_settings.ranks, whole(in_plane_waves() ? m_bands : m_orbitals),
          whole(order())};
}

int ScfEstimates::band_group_ranks() const {
  if (!in_plane_waves()) return 1;
  return members_of_band_group(m_settings, std::llround(m_bands), m_grid[0],
                               [&](int members) { return memory_with(members); });
}

double ScfEstimates::slab_points() const {
  return 1.0 * divide_up(m_grid[0], m_settings.ranks) * m_grid[1] * m_grid[2];
}

double ScfEstimates::own_elements(double rows, double columns) const {
  return rows * columns / dense_grid().size();
}

BandSizes ScfEstimates::sizes_with(int members) const {
  return {m_cell, m_grid, m_one.cutoff, std::ceil(m_bands * members / m_settings.ranks), members};
}

Memory ScfEstimates::memory_with(int members) const {
  // The fields include the mixer's history. A spectrum has a complex number for each of half of the density's
  // waves.
  constexpr int fields = 30, spectra = 8, spectra_per_species = 2, host_bytes_per_wave = 8;
  const double waves = waves_within(m_cell, density_cutoff_ratio * m_one.cutoff) / m_settings.ranks;
  const auto species = static_cast<double>(m_one.pseudopotentials.size());
  // Every rank has each atom's phases along the three axes: of the density's waves, and of half as many of
  // the bands'.
  const double phases = complex * 3 * std::ranges::max(m_grid) *
                        static_cast<double>(point_count(m_replicas)) *
                        static_cast<double>(m_one.structure.atoms.size());
  const Memory potential{real * (fields * slab_points() + waves * (spectra + spectra_per_species * species)) +
                             (in_plane_waves() ? 1.5 : 1) * phases,
                         host_bytes_per_wave * waves + phases};
  return potential + (in_plane_waves() ? of_plane_waves(members) : of_orbitals());
}

Memory ScfEstimates::of_plane_waves(int members) const {
  // LOBPCG keeps three blocks of bands, H times each, and a spare. Several groups trade through three more.
  constexpr int band_blocks = 7, traded_blocks = 3, dense_matrices = 5;
  const BandSizes own = sizes_with(members);
  const auto panel = static_cast<double>(panel_elements(*m_settings.launch));
  const bool trades = members < m_settings.ranks;
  double numbers =
      waves_within(m_cell, m_one.cutoff) / m_settings.ranks * (band_blocks * m_bands + m_projectors) +
      dense_matrices * own_elements(order(), order()) + std::min(panel, order() * m_projectors);
  if (trades) numbers += traded_blocks * own.bands * own.waves + own.points;
  if (m_settings.ranks > 1) numbers += std::min(panel, 2 * order() * order());
  const Memory both = local_hamiltonian_memory(m_settings, own);
  return {real * numbers + both.device / 2, both.host / 2};
}

Memory ScfEstimates::of_orbitals() const {
  const LargestPart part(m_one.structure, m_one.grid, m_replicas, m_settings.ranks);
  constexpr double dense_matrices = 7.5;
  // A block's elements reach the dense matrix through a buffer and a list on each side.
  constexpr int route_bytes_per_element = 12, host_bytes_per_element = 12, fields_for_the_box = 3;
  const double dense =
      real * own_elements(m_orbitals, dense_matrices * m_orbitals + 2 * m_projectors + m_bands);
  const double routed = part.owned * m_settings.ranks / dense_grid().size();
  const Memory arrays{
      dense + real * part.held + route_bytes_per_element * routed +
          (m_settings.ranks > 1 ? real * fields_for_the_box * part.points : 0),
      host_bytes_per_element * routed + (device_is_host() || dense_grid().size() == 1 ? 0 : dense)};
  return arrays +
         grid_integration_memory(m_settings, m_one.structure, m_one.grid, m_replicas,
                                 dft::caches_orbitals(m_orbitals, static_cast<double>(point_count(m_grid))));
}

double ScfEstimates::bytes_per_iteration() const {
  // The density goes forward and the potential back, and a gradient adds three of each.
  constexpr int for_gradient = 6;
  const int transforms = 2 + (m_one.functional == dft::Functional::pbe ? for_gradient : 0) +
                         (m_one.has_core_correction() ? 1 : 0) + (m_one.smearing > 0 ? 2 : 0);
  const int ranks = m_settings.ranks;
  // Planes are sent one way, and sticks the other.
  const double planes = (divide_up(m_grid[0], ranks) + 1.0 * m_grid[0] / ranks) / 2;
  const double sticks = sticks_within(m_cell, density_cutoff_ratio * m_one.cutoff) / 2;
  return transforms * bytes_to_spread(complex * planes * sticks, ranks) +
         (in_plane_waves() ? plane_wave_bytes() : orbital_bytes());
}

double ScfEstimates::orbital_bytes() const {
  const int ranks = m_settings.ranks;
  const LargestPart part(m_one.structure, m_one.grid, m_replicas, ranks);
  const double dense =
      part.owned * (dense_grid().size() == 1 ? ranks : 1 + 1.0 * ranks / dense_grid().size());
  const double fields = slab_points() + part.points - 2 * part.in_own_slab;
  return 2 * part.exchanged_bytes() + real * fields + bytes_to_spread(real * (dense + m_bands), ranks);
}

double ScfEstimates::plane_wave_bytes() const {
  const int members = band_group_ranks(), ranks = m_settings.ranks, groups = ranks / members;
  const BandSizes own = sizes_with(members);
  // H takes the bands to the grid and back once more than there are steps, and the density takes them there.
  constexpr int applications = counted_steps + 1, passes = 2 * applications + 1;
  const double bands = passes * (bytes_to_spread(real * own.bands * own.waves, groups) +
                                 bytes_to_transform(own, true, sizeof(double)));
  const double fields = bytes_to_spread(real * own.points, groups) + bytes_to_sum(real * own.points, groups);
  // The subspace has one block of bands at first, then two, and then three. Each has two matrices to sum, and
  // a mixture to show the ranks, twice if it takes several panels.
  const auto panel = static_cast<double>(panel_elements(*m_settings.launch));
  const auto subspace = [&](int blocks) {
    return blocks * (2 * blocks + (blocks * m_bands * m_bands > panel ? 2 : 1));
  };
  const double subspaces = subspace(1) + subspace(2) + (counted_steps - 1) * subspace(3);
  return bands + fields +
         bytes_to_sum(real * m_bands * (subspaces * m_bands + applications * m_projectors), ranks);
}

}  // namespace miniapp::workloads
