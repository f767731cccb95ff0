#pragma once

// Both bases scale the rows and columns of their matrices with these.

#include "math/dense.hpp"

namespace miniapp::dft {

/// Each to(i, j) becomes from(i, j) times the factor of its row, or of its column.
inline void scale(const ExecutionSpace& space, const Matrix& from, const View<double*>& factors, bool by_row,
                  const Matrix& to) {
  for_each_in_rows(
      "miniapp::dft::scale", space, to.extent_int(0), to.extent_int(1),
      KOKKOS_LAMBDA(std::int64_t i, int j) { to(i, j) = from(i, j) * factors(by_row ? i : j); });
}

/// Two electrons in a band that is scaled by its weight count as much as its occupation.
inline std::vector<double> band_weights(std::vector<double> occupations) {
  for (double& occupation : occupations) occupation = std::sqrt(occupation / 2);
  return occupations;
}

}  // namespace miniapp::dft
