// Without ScaLAPACK, one rank has all of a dense matrix, and no grid is ever made.

#include <stdexcept>

#include "backends/process_grid.hpp"

namespace miniapp::backend {

namespace {

[[noreturn]] void refuse() { throw std::logic_error("this build has no ScaLAPACK"); }

}  // namespace

bool has_scalapack() { return false; }
bool has_elpa() { return false; }

ProcessGrid::ProcessGrid(int, int, int, int) { refuse(); }
void ProcessGrid::gemm(bool, bool, double, Matrix, Matrix, double, Matrix) const { refuse(); }
bool ProcessGrid::factor(Matrix) const { refuse(); }
std::vector<double> ProcessGrid::solve(Matrix, Matrix, int, bool) const { refuse(); }

}  // namespace miniapp::backend
