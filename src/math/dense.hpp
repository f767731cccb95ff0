#pragma once

// These dense real matrices lie in the execution space's memory.

#include "core/kernel.hpp"

namespace miniapp {

using Matrix = View<double**>;

/// The result views consecutive rows of a matrix, which stays their owner.
inline Matrix rows_of(const Matrix& matrix, std::int64_t first, std::int64_t count) {
  return Matrix(matrix.data() + first * matrix.extent(1), count, matrix.extent(1));
}

/// A factor of a product is a matrix, some of its columns, or the transpose of either.
struct Factor {
  Factor(const Matrix& whole) : Factor(whole, {0, whole.extent_int(1)}) {}
  Factor(const Matrix& whole, Range some) : matrix(whole), columns(some) {}

  Matrix matrix;
  Range columns;
  bool transposed = false;
};

inline Factor transposed(Factor factor) {
  factor.transposed = !factor.transposed;
  return factor;
}

/// The result is c = alpha a b + beta c. Ranks share the rows of c, and each ends with all of them.
void multiply(const Context& context, double alpha, const Factor& a, const Factor& b, double beta,
              const Matrix& c);

}  // namespace miniapp
