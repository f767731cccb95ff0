#include "math/dense.hpp"

#include <KokkosBlas3_gemm.hpp>

#include "comm/collectives.hpp"

namespace miniapp {

namespace {

/// BLAS sees a row-major matrix as its transpose.
auto as_columns(const Factor& factor) {
  using Device = Kokkos::Device<ExecutionSpace, ExecutionSpace::memory_space>;
  using Columns = Kokkos::View<double**, Kokkos::LayoutLeft, Device>;
  const Columns whole(factor.matrix.data(), factor.matrix.extent(1), factor.matrix.extent(0));
  return Columns(Kokkos::subview(whole, std::pair(factor.columns.begin, factor.columns.end), Kokkos::ALL));
}

Factor share_of(Factor factor, Range rows) {
  if (factor.transposed) {
    factor.columns = {factor.columns.begin + rows.begin, factor.columns.begin + rows.end};
  } else {
    factor.matrix = rows_of(factor.matrix, rows.begin, rows.size());
  }
  return factor;
}

}  // namespace

void multiply(const Context& context, double alpha, const Factor& a, const Factor& b, double beta,
              const Matrix& c) {
  const Range own = context.communicator.share(c.extent_int(0));
  if (own.size() > 0 && c.size() > 0) {
    KokkosBlas::gemm(context.space, b.transposed ? "T" : "N", a.transposed ? "T" : "N", alpha, as_columns(b),
                     as_columns(share_of(a, own)), beta, as_columns(rows_of(c, own.begin, own.size())));
  }
  allgather_rows(context, c);
}

}  // namespace miniapp
