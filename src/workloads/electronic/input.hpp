#pragma once

// The electronic-structure workloads share this part of the input, and these seeded projections.

#include <functional>
#include <span>

#include "dft/system.hpp"
#include "io/input.hpp"
#include "math/grid_blocks.hpp"

namespace miniapp::workloads {

constexpr int highest_atomic_number = 118;
/// No coordinate in an ElectronicInput exceeds this many bohr.
constexpr double farthest_atom = 1e7;

/// The result has the grid, the cell and the atoms. `read_species` makes the orbitals from each element's
/// group.
dft::System read_atoms(const io::Group& group, const std::function<Species(const io::Group&)>& read_species);
Species read_orbitals(const io::Group& group);

class ElectronicInput {
 public:
  /// The constructor validates what it reads.
  ElectronicInput(const io::Group& group, GridShape replicas);

  const dft::System& system() const { return m_system; }
  GridShape replicas() const { return m_replicas; }
  /// The grid and the number of atoms are those after replication.
  GridShape grid() const;
  std::int64_t atoms() const;

  /// A field that repeats in every replica is known on a box of the whole grid once it is known on this
  /// window of one replica's grid, which is no larger than either.
  GridPoints window_for(const GridBox& box) const;
  /// The potential covers a box of one replica. It is the user's, or else the sum of the neutral atoms'.
  std::vector<double> potential(const GridPoints& points) const;

  /// The field covers one replica of the cell, and is empty if the group lacks it.
  std::vector<double> read_field(const io::Group& group, const std::string& name) const;

 private:
  dft::System m_system;
  GridShape m_replicas;
  std::vector<double> m_potential;
};

/// The result holds these points' values, out of a field on their whole grid.
std::vector<double> values_at(const GridPoints& points, const std::vector<double>& field);

/// The result is factor s^power, with s = V / sqrt(1 + V^2). It is a smooth, bounded field with the
/// potential's structure.
std::vector<double> shaped_like(std::vector<double> potential, double factor, int power);

/// A large output is stored as its products with this many seeded vectors.
constexpr int projection_count = 4;

class Projections {
 public:
  explicit Projections(std::uint64_t seed) {
    for (int k = 0; k < projection_count; ++k) m_streams.at(k) = numbers(seed, k);
  }

  /// Projection k multiplies the output by these numbers.
  static Random numbers(std::uint64_t seed, int k) { return Random{seed}.stream(k + 1); }

  /// Each call adds one element of the output to the projections.
  void add(std::uint64_t index, double value) {
    for (int k = 0; k < projection_count; ++k) m_sums[k] += m_streams[k].uniform(index) * value;
  }
  const std::vector<double>& sums() const { return m_sums; }

 private:
  std::array<Random, projection_count> m_streams;
  std::vector<double> m_sums = std::vector<double>(projection_count);
};

// The projections take streams 1 to `projection_count` of the seed, so other uses take these.
constexpr int density_matrix_stream = 0;
constexpr int sample_stream = projection_count + 1;

double inner_product(std::span<const double> a, std::span<const double> b);

}  // namespace miniapp::workloads
