#include "backends/dense.hpp"

#include <gtest/gtest.h>

namespace miniapp::test {
namespace {

// With a(i, k) = i + k and b(k, j) = j - k, the sum over n terms is n i j + (j - i) sum(k) - sum(k^2), and
// every step is exact.
double closed_product(double i, double j, double n) {
  return n * i * j + (j - i) * n * (n - 1) / 2 - (n - 1) * n * (2 * n - 1) / 6;
}

backend::Columns<double> plane(int rows, int columns, double per_row, double per_column) {
  const backend::Columns<double> matrix("matrix", rows, columns);
  const auto on_the_host = Kokkos::create_mirror_view(matrix);
  for (int j = 0; j < columns; ++j) {
    for (int i = 0; i < rows; ++i) on_the_host(i, j) = per_row * i + per_column * j;
  }
  Kokkos::deep_copy(matrix, on_the_host);
  return matrix;
}

// A CPU shares out a long sum or a tall result, and a GPU cuts up a long sum for a large result.
TEST(BackEnd, LongProductsAreExactForWholeNumbers) {
  using backend::Form;
  for (const auto& [m, n, depth] :
       {std::array{5, 3, 20011}, {20011, 3, 5}, {on_host ? 70 : 730, 730, 8300}}) {
    for (const Form form : {Form::plain, Form::transposed}) {
      for (const double beta : {0.0, 2.0}) {
        const auto a = form == Form::plain ? plane(m, depth, 1, 1) : plane(depth, m, 1, 1);
        const auto c = plane(m, n, 1, 3);
        backend::gemm<double>({}, form, Form::plain, 4, a, plane(depth, n, -1, 1), beta, c);
        const auto found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), c);
        for (int j = 0; j < n; ++j) {
          for (int i = 0; i < m; ++i)
            ASSERT_EQ(found(i, j), 4 * closed_product(i, j, depth) + beta * (i + 3 * j)) << i << ", " << j;
        }
      }
    }
  }
}

}  // namespace
}  // namespace miniapp::test
