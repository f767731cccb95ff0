#pragma once

// These dense real matrices lie in the execution space's memory.

#include "core/kernel.hpp"
#include "math/panels.hpp"

namespace miniapp {

using Matrix = View<double**>;

/// The result views consecutive rows of a matrix, which stays their owner.
inline Matrix rows_of(const Matrix& matrix, std::int64_t first, std::int64_t count) {
  return Matrix(matrix.data() + first * matrix.extent(1), count, matrix.extent(1));
}

inline Matrix rows_of(const Matrix& matrix, Range rows) { return rows_of(matrix, rows.begin, rows.size()); }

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

/// The result is c = alpha a b + beta c, where beta is 0 or 1, and c is not transposed.
void multiply(const ExecutionSpace& space, double alpha, const Factor& a, const Factor& b, double beta,
              const Factor& c);

/// The loop calls use(some rows) for each panel of a matrix of this size in turn.
template <class Use>
void for_each_row_panel(const Context& context, std::int64_t rows, std::int64_t columns, const Use& use) {
  const std::int64_t at_a_time =
      std::max<std::int64_t>(panel_elements(*context.launch) / std::max<std::int64_t>(columns, 1), 1);
  for (std::int64_t first = 0; first < rows; first += at_a_time)
    use(Range{first, std::min(first + at_a_time, rows)});
}

}  // namespace miniapp
