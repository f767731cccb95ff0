// Kokkos Kernels multiplies where the matrices are, through the vendor's BLAS if it was built with one. So a
// GPU that takes this file makes no copy to the host.

#include "backends/dense.hpp"

#include <KokkosBlas3_gemm.hpp>

#include "backends/host/blas_threads.hpp"
#include "backends/host/small_product.hpp"
#include "backends/standard_number.hpp"

namespace miniapp::backend {

namespace {

/// A BLAS shares out the elements of the result, which leaves each thread a sliver when the result is small
/// and the factors are long. Here each thread sums its own run of the terms instead.
template <class T>
void share_the_depth(const ExecutionSpace& space, Form form_of_a, T alpha, const Columns<const T>& a,
                     const Columns<const T>& b, T beta, const Columns<T>& c) {
  using Number = typename Standard<T>::Type;
  const int threads = space.concurrency(), rows = c.extent_int(0), columns = c.extent_int(1);
  const auto parts = allocate<T***>(space, "miniapp::dense::parts", threads, columns, rows);
  const SerialBlas serial;
  Kokkos::parallel_for("miniapp::dense::thin_product", RangePolicy(space, 0, threads), [&](int thread) {
    const Range run = Communicator{thread, threads}.share(a.extent_int(0));
    const auto factor = [&](const Columns<const T>& matrix, Form form) {
      return SmallFactor<Number>{reinterpret_cast<const Number*>(matrix.data() + run.begin),
                                 static_cast<int>(leading_dimension(matrix)), static_cast<char>(form)};
    };
    small_product<Number>(rows, columns, static_cast<int>(run.size()), static_cast<Number>(alpha),
                          factor(a, form_of_a), factor(b, Form::plain), 0,
                          reinterpret_cast<Number*>(&parts(thread, 0, 0)), rows);
  });
  Kokkos::parallel_for("miniapp::dense::add_parts", RangePolicy(space, 0, columns), [&](int j) {
    for (int i = 0; i < rows; ++i) c(i, j) = beta == T(0) ? parts(0, j, i) : beta * c(i, j) + parts(0, j, i);
    for (int thread = 1; thread < threads; ++thread) {
      for (int i = 0; i < rows; ++i) c(i, j) += parts(thread, j, i);
    }
  });
  space.fence("miniapp::dense::thin_product");
}

}  // namespace

template <class T>
void gemm(const ExecutionSpace& space, Form form_of_a, Form form_of_b, T alpha, const Columns<const T>& a,
          const Columns<const T>& b, T beta, const Columns<T>& c) {
  if constexpr (on_host) {
    // The threads' parts then take a small fraction of the factors' memory.
    constexpr int least_aspect = 4;
    const std::size_t threads = space.concurrency();
    const bool thin =
        c.size() > 0 && a.extent(0) >= least_aspect * threads * std::min(c.extent(0), c.extent(1));
    if (threads > 1 && thin && form_of_a != Form::plain && form_of_b == Form::plain)
      return share_the_depth(space, form_of_a, alpha, a, b, beta, c);
  }
  const char first[] = {static_cast<char>(form_of_a), '\0'}, second[] = {static_cast<char>(form_of_b), '\0'};
  KokkosBlas::gemm(space, first, second, alpha, a, b, beta, c);
}

MINIAPP_INSTANTIATE_GEMM

}  // namespace miniapp::backend
