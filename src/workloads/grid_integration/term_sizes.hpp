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

/// The first result is for the plain forms. There is a second, for the meta-GGA forms, unless `w` is empty.
std::vector<TermSizes> term_sizes(const dft::System& system, const DensityMatrix& matrix, Numbers v,
                                  Numbers w);

}  // namespace miniapp::workloads
