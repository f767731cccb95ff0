#include "math/dense.hpp"

#include "backends/dense.hpp"
#include "comm/collectives.hpp"

namespace miniapp {

namespace {

/// BLAS sees a row-major matrix as its transpose.
auto as_columns(const Factor& factor) {
  using Columns = backend::Columns<double>;
  const Columns whole(factor.matrix.data(), factor.matrix.extent(1), factor.matrix.extent(0));
  return Columns(Kokkos::subview(whole, std::pair(factor.columns.begin, factor.columns.end), Kokkos::ALL));
}

backend::Form form_of(const Factor& factor) {
  return factor.transposed ? backend::Form::transposed : backend::Form::plain;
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
    backend::gemm<double>(context.space, form_of(b), form_of(a), alpha, as_columns(b),
                          as_columns(share_of(a, own)), beta, as_columns(rows_of(c, own.begin, own.size())));
  }
  allgather_rows(context, c);
}

}  // namespace miniapp
