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

  /// `solve` returns the eigenvalues in ascending order: none if S is not positive definite, and NaN after
  /// any other failure. It reads the upper triangles, leaves the eigenvectors in the rows of `h`, and
  /// overwrites `s`.
  std::vector<double> solve(const Matrix& h, const Matrix& s) const;

 private:
  struct State;
  std::shared_ptr<State> m_state;
};

/// The result is what `solve` returns, given LAPACK's `info`.
inline std::vector<double> eigenvalues_unless(int info, std::vector<double> values) {
  if (info != 0) values.assign(info > std::ssize(values) ? 0 : values.size(), std::nan(""));
  return values;
}

}  // namespace miniapp::backend
