#pragma once

// What the electronic-structure workloads share: their part of the input, and their seeded projections.

#include <functional>
#include <span>

#include "core/arithmetic.hpp"
#include "dft/system.hpp"
#include "io/input.hpp"

namespace miniapp::workloads {

/// The grid, cell and atoms, with whatever orbitals `read_species` makes of each element's group.
dft::System read_atoms(const io::Group& group, const std::function<Species(const io::Group&)>& read_species);
Species read_orbitals(const io::Group& group);

class ElectronicInput {
 public:
  /// Reads and validates.
  ElectronicInput(const io::Group& group, GridShape replicas);

  const dft::System& system() const { return m_system; }
  GridShape replicas() const { return m_replicas; }
  /// After replication.
  GridShape grid() const;
  std::int64_t atoms() const;

  /// In one replica of the cell: the user's, or the superposed neutral atoms'.
  std::vector<double> potential() const;

  /// A field over one replica of the cell; empty if the group lacks it.
  std::vector<double> read_field(const io::Group& group, const std::string& name) const;

 private:
  dft::System m_system;
  GridShape m_replicas;
  std::vector<double> m_potential;
};

/// factor s^power, with s = V / sqrt(1 + V^2): a smooth, bounded field with the potential's structure.
std::vector<double> shaped_like(std::vector<double> potential, double factor, int power);

/// A large output is stored as its products with this many seeded vectors.
constexpr int projection_count = 4;

class Projections {
 public:
  explicit Projections(std::uint64_t seed) {
    for (int k = 0; k < projection_count; ++k) m_streams.at(k) = Random{seed}.stream(k + 1);
  }

  /// Adds an element of the output.
  void add(std::uint64_t index, double value) {
    for (int k = 0; k < projection_count; ++k) m_sums[k] += m_streams[k].uniform(index) * value;
  }
  const std::vector<double>& sums() const { return m_sums; }

 private:
  std::array<Random, projection_count> m_streams;
  std::vector<double> m_sums = std::vector<double>(projection_count);
};

// The seed's other streams.
constexpr int density_matrix_stream = 0;
constexpr int sample_stream = projection_count + 1;

double inner_product(std::span<const double> a, std::span<const double> b);

}  // namespace miniapp::workloads
