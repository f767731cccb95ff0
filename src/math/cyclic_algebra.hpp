#pragma once

#include <functional>
#include <optional>

#include "backends/eigensolver.hpp"
#include "backends/process_grid.hpp"
#include "math/dense.hpp"
#include "math/dense_grid.hpp"

namespace miniapp {

/// A rank has its own rows and columns of a block-cyclic matrix, in the execution space's memory.
struct CyclicMatrix {
  Matrix own;
  int rows = 0, columns = 0;
  bool transposed = false;  ///< A product then takes its transpose.
};

inline CyclicMatrix transposed(CyclicMatrix matrix) {
  matrix.transposed = !matrix.transposed;
  return matrix;
}

/// This is dense algebra on a DenseGrid. A grid of one rank uses the back end's libraries, and a larger one
/// those of backends/process_grid.hpp. All the context's ranks make each call that takes a matrix together.
class CyclicAlgebra {
 public:
  CyclicAlgebra(const Context& context, int least_order, int largest_order);

  const DenseGrid& grid() const { return m_grid; }
  Cyclic rows() const { return m_grid.rows_of(m_context.communicator.rank); }
  Cyclic columns() const { return m_grid.columns_of(m_context.communicator.rank); }

  CyclicMatrix allocate(const std::string& label, int rows, int columns) const;
  /// The result lies at the start of a larger matrix's memory. With as many columns, it is that one's first
  /// rows.
  CyclicMatrix within(const CyclicMatrix& larger, int rows, int columns) const;

  /// The result is c = alpha a b + beta c.
  void multiply(double alpha, const CyclicMatrix& a, const CyclicMatrix& b, double beta,
                const CyclicMatrix& c) const;

  // These two act as backend::Eigensolver's do, and every rank gets their results.

  bool factor(const CyclicMatrix& s) const;
  std::vector<double> lowest_states(const CyclicMatrix& h, const CyclicMatrix& factor, int count) const;

  // These two move a few whole rows at a time between the grid and all the ranks.

  /// `terms` overwrites a panel with this rank's terms of some rows of one of the matrices, which all have
  /// one shape. They receive the sums.
  void sum_into(const std::vector<CyclicMatrix>& matrices,
                const std::function<void(int which, Range rows, const Matrix& panel)>& terms) const;
  using UsePanel = std::function<void(Range rows, const Factor& panel)>;
  /// Every rank is shown these columns of the matrix.
  void for_each_panel(const CyclicMatrix& matrix, Range columns, const UsePanel& use) const;

 private:
  bool finite_everywhere(const CyclicMatrix& matrix) const;
  Matrix panel(std::int64_t rows, std::int64_t columns) const;

  Context m_context;
  DenseGrid m_grid;
  Communicator m_members;
  std::optional<backend::ProcessGrid> m_library;  ///< Only the ranks of a grid of several have it.
  std::optional<backend::Eigensolver> m_alone;    ///< Only the rank of a grid of one has it.
  mutable View<double*> m_panel;                  ///< It grows when it is needed.
};

}  // namespace miniapp
