#pragma once

#include "dft/basis.hpp"
#include "dft/real_bands.hpp"
#include "math/cyclic_algebra.hpp"

namespace miniapp::dft {

/// The solver finds the lowest real bands of an operator by LOBPCG: Knyazev, SIAM J. Sci. Comput. 23, 517
/// (2001). Each step takes the best bands within the span of the last ones X, their preconditioned residuals
/// W, and their last changes P. Each rank has its own waves of them all.
class BlockEigensolver {
 public:
  using Operator = std::function<void(const Matrix& bands, const Matrix& out)>;

  /// `ceiling` is an energy far above the bands'.
  BlockEigensolver(const Context& context, const Sphere& sphere, int bands, double ceiling, Measure measure);

  /// The first guess has up to three rows per band. The solver adds seeded noise and any rows that are
  /// lacking. `numbers` gives each wave's index among `all_waves`.
  void start_from(const View<Complex**>& guess, const View<int*>& numbers, std::int64_t all_waves);

  /// The iteration continues from the bands of the last call.
  Eigenvalues solve(const Operator& hamiltonian, const Effort& effort);

  Matrix bands() const { return rows_of(m_basis, 0, m_bands); }
  /// The caller may use this block, as large as the bands, between calls of `solve`.
  const Matrix& spare() const { return m_spare; }

 private:
  /// The Rayleigh-Ritz step turns the first rows into X, and those after the bands' into P. It returns the
  /// size of W, if it is among them.
  double rayleigh_ritz(int rows);
  /// `for_each_panel` shows the columns of the mixture that multiply some of the rows.
  void rotate(int rows,
              const std::function<void(Range sources, const CyclicAlgebra::UsePanel&)>& for_each_panel) const;

  Context m_context;
  Sphere m_sphere;
  int m_bands;
  int m_rows_at_start = 0;
  double m_ceiling;
  Measure m_measure;
  CyclicAlgebra m_dense;
  Matrix m_basis, m_images;  ///< These hold X, W and P, and the operator times them.
  Matrix m_spare;
  CyclicMatrix m_h, m_s;
  std::vector<double> m_eigenvalues;
};

}  // namespace miniapp::dft
