#include "backends/triangle.hpp"

namespace miniapp::backend {

void mirror_upper_triangle(const ExecutionSpace& space, const View<double**>& matrix) {
  for_each_in_rows(
      "miniapp::dense::mirror", space, matrix.extent_int(0), matrix.extent_int(1),
      KOKKOS_LAMBDA(std::int64_t i, int j) {
        if (j < i) matrix(i, j) = matrix(j, i);
      });
}

}  // namespace miniapp::backend
