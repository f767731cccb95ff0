#pragma once

#include <span>
#include <vector>

#include "math/lattice.hpp"
#include "math/neighbours.hpp"

namespace miniapp::dft {

/// Each term of an energy adds its derivatives to these. A rank adds only its own part of each.
struct Derivatives {
  std::vector<Vector3> by_position;
  std::array<double, 6> by_strain = {};  ///< xx, xy, xz, yy, yz, zz

  void add_positions(const std::vector<Vector3>& gradients, double factor = 1) {
    for (std::size_t i = 0; i < gradients.size(); ++i)
      by_position[i] = by_position[i] + factor * gradients[i];
  }
  /// Only the tensor's first six numbers are added.
  void add_strain(std::span<const double> tensor, double factor = 1) {
    for (int n = 0; n < 6; ++n) by_strain[n] += factor * tensor[n];
  }
  /// The argument is the derivative with respect to the logarithm of the volume.
  void add_dilation(double derivative) {
    constexpr int xx = 0, yy = 3, zz = 5;
    for (const int n : {xx, yy, zz}) by_strain[n] += derivative;
  }
  /// The term depends on one displacement alone, and has this gradient in it.
  void add_pair(const Neighbour& pair, const Vector3& gradient) {
    by_position[pair.to] = by_position[pair.to] + gradient;
    by_position[pair.from] = by_position[pair.from] - gradient;
    for (int a = 0, n = 0; a < 3; ++a) {
      for (int b = a; b < 3; ++b) by_strain[n++] += gradient[a] * pair.displacement[b];
    }
  }
};

}  // namespace miniapp::dft
