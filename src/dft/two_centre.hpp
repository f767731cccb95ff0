#pragma once

#include "dft/derivatives.hpp"
#include "dft/two_centre_terms.hpp"
#include "math/cyclic_algebra.hpp"
#include "math/radial_tables.hpp"

namespace miniapp::dft {

/// The matrix holds integrals between two sets of atom-centred functions, summed over periodic images.
class TwoCentre {
 public:
  TwoCentre(const ExecutionSpace& space, const std::vector<Shells>& left, const std::vector<Shells>& right,
            TwoCentreTerms::Operator between);

  /// Matrices then have only these rows and columns.
  void place_atoms(const Structure& structure, Cyclic rows = {}, Cyclic columns = {});

  void evaluate(const Matrix& matrix) const;
  /// The derivatives are those of the sum of the matrix's elements, each times its weight.
  void add_derivatives(const Matrix& weights, Derivatives& derivatives) const;

  /// A block couples an atom to one image of another.
  struct Block {
    int row, column;
    int first_term, last_term;
    Vector3 displacement;
  };

 private:
  ExecutionSpace m_space;
  std::vector<Shells> m_left, m_right;
  TwoCentreTerms m_table;
  RadialTables m_radials;
  View<TwoCentreTerm*> m_terms;
  std::vector<Neighbour> m_pairs;
  View<Block*> m_blocks;
  View<int*> m_rows, m_columns;  ///< Each function has its place among the rank's own, or -1.
};

}  // namespace miniapp::dft
