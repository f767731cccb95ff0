#pragma once

#include "harness/verify.hpp"
#include "miniapp/pair_layout.hpp"
#include "workloads/electronic/input.hpp"
#include "workloads/grid_integration/direct.hpp"

namespace miniapp::workloads {

/// The density matrix is the user's, or a seeded one. All replicas of two orbitals have the same element, so
/// replication repeats the density and the forces.
class DensityMatrix {
 public:
  DensityMatrix(const io::Group& group, std::int64_t orbitals, std::uint64_t seed);

  /// The index numbers the unordered pair of orbitals within one replica.
  std::int64_t pair_index(std::int64_t i, std::int64_t j) const;
  double operator()(std::int64_t i, std::int64_t j) const;
  std::vector<double> packed(const PairLayout& layout) const;
  /// No element in these rows of one replica is larger than the result.
  double largest_in_rows(Range rows) const;

 private:
  std::int64_t m_orbitals;
  Random m_random;
  std::vector<double> m_given;
};

/// The problem holds a grid_integration workload's arrays on the host, and says what its outputs should be.
class GridProblem {
 public:
  /// The problem keeps references to the input and the matrix.
  GridProblem(const ElectronicInput& input, const DensityMatrix& matrix, std::uint64_t seed);

  const dft::System& system() const { return m_system; }
  const PairLayout& layout() const { return m_layout; }
  const std::vector<double>& packed_matrix() const { return m_packed; }

  // Fields are given over one replica of the cell, and integrated over all.
  /// The results are the integrals of a b and of |a b|. The second is the scale of the first's rounding
  /// error.
  std::pair<double, double> integral(Numbers a, Numbers b) const;
  double integral(Numbers field) const;
  /// The trace is the sum of D_ij H_ij over the whole symmetric matrix.
  double trace_with_density_matrix(Numbers matrix) const;

  // Projections are per replica of the cell, with each replica's elements indexed as the first's.
  std::vector<double> matrix_projections(Numbers matrix) const;
  std::vector<double> field_projections(Numbers field) const;

  /// A sample holds some seeded elements of an output, and their directly evaluated values.
  struct Sample {
    std::vector<std::int64_t> indices;
    std::vector<double> values;
  };
  Sample sample_matrix(const std::vector<double>& potential) const;
  Sample sample_density(bool kinetic) const;

 private:
  const ElectronicInput& m_input;
  const DensityMatrix& m_matrix;
  std::uint64_t m_seed;
  dft::System m_system;
  PairLayout m_layout;
  std::vector<double> m_packed;
  direct::Orbitals m_direct;
};

}  // namespace miniapp::workloads
