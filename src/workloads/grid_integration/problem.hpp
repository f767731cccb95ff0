#pragma once

#include "comm/transport.hpp"
#include "harness/verify.hpp"
#include "miniapp/pair_layout.hpp"
#include "workloads/electronic/input.hpp"
#include "workloads/grid_integration/density_matrix.hpp"
#include "workloads/grid_integration/direct.hpp"

namespace miniapp::workloads {

/// The problem holds a rank's part of a grid_integration workload on the host, and says what its outputs
/// should be. All ranks call each function that reads an output or takes a sample together.
class GridProblem {
 public:
  /// This describes a GridPart of the replicated system.
  struct Part {
    Transport* ranks;
    GridBox box;
    const PairLayout& layout;
    std::function<bool(std::int64_t pair)> owns;
  };

  /// The problem keeps references to the input, the replicated system, the part's layout and the matrix.
  GridProblem(const ElectronicInput& input, const dft::System& system, Part part, const DensityMatrix& matrix,
              std::uint64_t seed);

  const GridPoints& window() const { return m_window; }
  /// The density matrix has NaN in the blocks that other ranks own.
  std::vector<double> packed_matrix() const;

  // Fields are given over the window, with one of them as a rank's share of the mean over the replicas. They
  // are integrated over all the replicas.
  /// The results are the integrals of a b and of |a b|. The second is the scale of the first's rounding
  /// error.
  std::pair<double, double> integral(Numbers a, Numbers b) const;
  double integral(Numbers field) const;
  /// The trace is the sum of D_ij H_ij over the whole symmetric matrix.
  double trace(Numbers density_matrix, Numbers matrix) const;

  // Projections are per replica of the cell, with each replica's elements indexed as the first's.
  std::vector<double> matrix_projections(Numbers matrix) const;
  std::vector<double> field_projections(Numbers field) const;

  /// A sample holds some seeded elements of an output, and their directly evaluated values.
  struct Sample {
    std::vector<std::int64_t> indices;  ///< An element that another rank owns has -1.
    std::vector<double> values;
  };
  Sample sample_matrix(const std::vector<double>& potential) const;
  Sample sample_density(bool kinetic) const;

 private:
  /// A point of the window stands for this volume, in all the replicas together.
  double point_weight() const;

  const ElectronicInput& m_input;
  const dft::System& m_system;
  Part m_part;
  const DensityMatrix& m_matrix;
  std::uint64_t m_seed;
  GridPoints m_window;
  direct::Orbitals m_direct;
};

}  // namespace miniapp::workloads
