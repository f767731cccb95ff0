#pragma once

// ScaLAPACK multiplies and diagonalises block-cyclic matrices in the hosts' memory, with ELPA's help if the
// build has it.

#include <memory>
#include <vector>

namespace miniapp::backend {

/// Each says whether the build has that library. ELPA needs ScaLAPACK.
bool has_scalapack();
bool has_elpa();

/// All the ranks of a grid make each call together.
class ProcessGrid {
 public:
  /// The whole matrix has these rows and columns. A rank's own elements are column-major, with no gaps.
  struct Matrix {
    double* own;
    int rows, columns;
  };

  /// `ranks` is Transport::fortran_handle, for `rows` x `columns` ranks that fill each column in turn.
  ProcessGrid(int ranks, int rows, int columns, int block);

  /// The result is c = alpha a b + beta c, with each factor transposed if its flag says so.
  void gemm(bool transpose_a, bool transpose_b, double alpha, Matrix a, Matrix b, double beta,
            Matrix c) const;

  // These two solve H c = e S c as backend::Eigensolver does, for at least the lowest `count` states. They
  // read the lower triangles, which must be finite, and leave the eigenvectors in the columns of `h`.

  bool factor(Matrix s) const;
  std::vector<double> solve(Matrix h, Matrix factor, int count, bool with_elpa) const;

 private:
  struct State;
  std::shared_ptr<State> m_state;
};

}  // namespace miniapp::backend
