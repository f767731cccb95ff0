#pragma once

#include "math/lattice.hpp"
#include "miniapp/topology.hpp"

namespace miniapp::dft {

/// Dynamics needs these besides a model. They are in Hartree atomic units.
struct Motion {
  Topology topology;
  std::vector<Vector3> velocities;
  double dt = 0;
};

/// The frame has orthonormal axes in which a cell is lower triangular.
struct TriangularFrame {
  explicit TriangularFrame(const Cell& cell) : axes(cell) {
    for (int a = 0; a < 3; ++a) {
      for (int b = 0; b < a; ++b) {
        box[a][b] = dot(cell[a], axes[b]);
        axes[a] = axes[a] - box[a][b] * axes[b];
      }
      box[a][a] = norm(axes[a]);
      axes[a] = 1 / box[a][a] * axes[a];
    }
  }

  /// The result holds the vectors in this frame, three numbers each.
  std::vector<double> components(const std::vector<Vector3>& vectors) const {
    std::vector<double> all;
    for (const Vector3& vector : vectors) {
      for (const double x : project(axes, vector)) all.push_back(x);
    }
    return all;
  }

  Cell axes;
  Cell box = {};  ///< The box is the cell in this frame.
};

}  // namespace miniapp::dft
