#pragma once

// A real band on a Sphere is one row of a Matrix: the real and imaginary part of each coefficient in turn.

#include "dft/sphere.hpp"
#include "math/dense.hpp"

namespace miniapp::dft {

inline View<Complex**> as_complex(const Matrix& bands) {
  return View<Complex**>(reinterpret_cast<Complex*>(bands.data()), bands.extent(0), bands.extent(1) / 2);
}

/// The result is products(i, j) = <left_i | right_j>, over the rank's waves and their opposites.
inline void inner_products(const ExecutionSpace& space, const Sphere& sphere, const Matrix& left,
                           const Matrix& right, const Factor& products) {
  multiply(space, 2, left, transposed(right), 0, products);
  const int origin = 2 * sphere.origin();
  if (origin < 0) return;
  for_each_in_rows(
      "miniapp::dft::count_origin_once", space, left.extent_int(0), right.extent_int(0),
      KOKKOS_LAMBDA(std::int64_t i, int j) {
        products.matrix(i, products.columns.begin + j) -= left(i, origin) * right(j, origin);
      });
}

}  // namespace miniapp::dft
