#pragma once

#include <memory>

#include "core/kernel.hpp"

namespace miniapp::backend {

/// The back end's library solves the symmetric eigenproblem H c = e S c. The solver keeps its workspace
/// between calls.
class Eigensolver {
 public:
  using Matrix = View<double**>;

  explicit Eigensolver(const ExecutionSpace& space);

  // Both read only the upper triangles.

  /// S becomes its Cholesky factor, which serves any number of solves. The result is false if S is not
  /// positive definite.
  bool factor(const Matrix& s) const;
  /// `solve` returns the lowest `count` eigenvalues in ascending order, or NaNs if it fails. It leaves their
  /// eigenvectors in the first rows of `h`.
  std::vector<double> solve(const Matrix& h, const Matrix& factor, int count) const;

 private:
  struct State;
  std::shared_ptr<State> m_state;
};

/// The result is what `solve` returns, given LAPACK's `info`.
inline std::vector<double> eigenvalues_unless(int info, std::vector<double> values) {
  if (info != 0) values.assign(values.size(), std::nan(""));
  return values;
}

}  // namespace miniapp::backend
