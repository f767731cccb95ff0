#pragma once

#include "dft/sphere.hpp"

namespace miniapp::dft {

inline double dot_product(const ExecutionSpace& space, const View<double*>& a, const View<double*>& b) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "miniapp::dft::dot_product", RangePolicy(space, 0, a.size()),
      KOKKOS_LAMBDA(std::int64_t i, double& partial) { partial += a(i) * b(i); }, sum);
  return sum;
}

/// The result is the integral of a times b over the cell.
inline double integral(const ExecutionSpace& space, const Cell& cell, const Field& a, const Field& b) {
  return dot_product(space, a, b) * volume(cell) / static_cast<double>(a.size());
}

}  // namespace miniapp::dft
