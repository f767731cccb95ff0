#pragma once

#include <span>
#include <vector>

#include "math/lattice.hpp"
#include "math/neighbours.hpp"

namespace miniapp::dft {

/// The derivatives of an energy, which its terms add to.
struct Derivatives {
  std::vector<Vector3> by_position;
  std::array<double, 6> by_strain = {};  ///< xx, xy, xz, yy, yz, zz

  void add_positions(const std::vector<Vector3>& gradients, double factor = 1) {
    for (std::size_t i = 0; i < gradients.size(); ++i)
      by_position[i] = by_position[i] + factor * gradients[i];
  }
  /// Adds the first six numbers.
  void add_strain(std::span<const double> tensor, double factor = 1) {
    for (int n = 0; n < 6; ++n) by_strain[n] += factor * tensor[n];
  }
  /// The derivative in the logarithm of the volume.
  void add_dilation(double derivative) {
    for (const int n : {0, 3, 5}) by_strain[n] += derivative;
  }
  /// A term that depends on one displacement alone, and has this gradient in it.
  void add_pair(const Neighbour& pair, const Vector3& gradient) {
    by_position[pair.to] = by_position[pair.to] + gradient;
    by_position[pair.from] = by_position[pair.from] - gradient;
    for (int a = 0, n = 0; a < 3; ++a) {
      for (int b = a; b < 3; ++b) by_strain[n++] += gradient[a] * pair.displacement[b];
    }
  }
};

}  // namespace miniapp::dft
