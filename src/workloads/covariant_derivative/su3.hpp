#pragma once

// The checks have their own SU(3) algebra, which shares nothing with the kernels'.

#include <span>

#include "core/kernel.hpp"

namespace miniapp::workloads {

struct Su3 {
  using Complex = Kokkos::complex<double>;
  static constexpr int reals = 18;

  Complex at[3][3] = {};

  /// The numbers are in the order [row][column][real, imaginary].
  static Su3 from(std::span<const double, reals> numbers) {
    Su3 link;
    for (std::size_t i = 0; i < reals / 2; ++i)
      link.at[i / 3][i % 3] = Complex(numbers[2 * i], numbers[2 * i + 1]);
    return link;
  }

  /// The overlap is the product of one row's conjugate with another row.
  KOKKOS_INLINE_FUNCTION Complex overlap(int first, int second) const {
    Complex sum = 0;
    for (int i = 0; i < 3; ++i) sum += conj(at[first][i]) * at[second][i];
    return sum;
  }

  /// The defect is the largest element of U U^H - 1.
  double defect() const {
    double largest = 0;
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j <= i; ++j)
        largest = std::max(largest, Kokkos::abs(overlap(i, j) - (i == j ? 1.0 : 0.0)));
    }
    return largest;
  }
};

/// Two rows are drawn and made orthonormal, and the third is their conjugated cross product. Each attempt has
/// a stream of its own, from `first_stream` on.
KOKKOS_INLINE_FUNCTION Su3 seeded_link(Random random, int first_stream, std::int64_t number) {
  constexpr int row_reals = 6, drawn_reals = 2 * row_reals;
  // The form of 8 reals loses accuracy where an element's squared modulus is outside these.
  constexpr double least_square = 0.01, largest_square = 0.9;
  for (int attempt = 0;; ++attempt) {
    const Random stream = random.stream(first_stream + attempt);
    Su3 link;
    for (int i = 0; i < drawn_reals; i += 2) {
      link.at[i / row_reals][i / 2 % 3] = Su3::Complex(stream.uniform(drawn_reals * number + i),
                                                       stream.uniform(drawn_reals * number + i + 1));
    }
    for (int row = 0; row < 2; ++row) {
      const Su3::Complex along_first = row == 0 ? Su3::Complex(0) : link.overlap(0, 1);
      for (int i = 0; i < 3; ++i) link.at[row][i] -= along_first * link.at[0][i];
      const double scale = 1 / Kokkos::sqrt(link.overlap(row, row).real());
      for (int i = 0; i < 3; ++i) link.at[row][i] *= scale;
    }
    for (int i = 0; i < 3; ++i) {
      const int j = (i + 1) % 3, k = (i + 2) % 3;
      link.at[2][i] = conj(link.at[0][j] * link.at[1][k] - link.at[0][k] * link.at[1][j]);
    }
    const double second = (conj(link.at[1][0]) * link.at[1][0]).real();
    const double third = (conj(link.at[2][0]) * link.at[2][0]).real();
    if (second > least_square && second < largest_square && third > least_square) return link;
  }
}

}  // namespace miniapp::workloads
