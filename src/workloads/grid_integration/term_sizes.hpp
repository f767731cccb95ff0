#pragma once

#include "workloads/grid_integration/problem.hpp"

namespace miniapp::workloads {

/// Each output of one replica would be about this large if none of its terms cancelled, and rounds in
/// proportion. The sizes come from the input alone, so no error in a kernel can widen a tolerance.
struct TermSizes {
  // These three are of the density, or of the kinetic density in the meta-GGA forms.
  double point = 0, integral = 0, field_projection = 0;
  // The others include V's terms, and in the meta-GGA forms W's too.
  double element = 0, matrix_projection = 0;
  double energy = 0;
  double atom_energies = 0;  ///< This is the root of the sum of the squares of the atoms' shares.
  double force = 0, stress = 0;

  // A single term is made of at most these factors.
  double weight = 0;  ///< This is the largest element of D.
  double peak_orbital =
      0;  ///< It is the root of an atom's sum of p^2, or of |grad p|^2 in the meta-GGA forms.
  double wave_number = 0;  ///< A gradient is about this many times its orbital, per bohr.
};

/// The checks take these from one replica of the cell. Each rank has a box of its grid, and V and W there.
struct OneReplica {
  const dft::System& system;
  const DensityMatrix& matrix;
  Transport* ranks;
  GridPoints points;
  int forms;  ///< The first is plain. A second, if there is one, has W too.
  Numbers v, w;
};

/// There is a result for each form.
std::vector<TermSizes> term_sizes(const OneReplica& one);

}  // namespace miniapp::workloads
