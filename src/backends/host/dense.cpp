// Kokkos Kernels multiplies where the matrices are, through the vendor's BLAS if it was built with one. So a
// GPU that takes this file makes no copy to the host.

#include "backends/dense.hpp"

#include <KokkosBlas3_gemm.hpp>

#include "backends/host/blas_library.hpp"
#include "backends/host/small_product.hpp"
#include "backends/standard_number.hpp"

namespace miniapp::backend {

namespace {

/// One thread forms c = alpha a b + beta c.
template <class T>
void multiply_alone(Form form_of_a, Form form_of_b, T alpha, const Columns<const T>& a,
                    const Columns<const T>& b, T beta, const Columns<T>& c) {
  using Number = typename Standard<T>::Type;
  const auto factor = [](const Columns<const T>& matrix, Form form) {
    return SmallFactor<Number>{reinterpret_cast<const Number*>(matrix.data()),
                               static_cast<int>(leading_dimension(matrix)), static_cast<char>(form)};
  };
  small_product<Number>(c.extent_int(0), c.extent_int(1), static_cast<int>(depth_of(form_of_a, a)),
                        static_cast<Number>(alpha), factor(a, form_of_a), factor(b, form_of_b),
                        static_cast<Number>(beta), reinterpret_cast<Number*>(c.data()),
                        static_cast<int>(leading_dimension(c)));
}

template <class T>
Columns<T> some_rows(const Columns<T>& matrix, Range rows) {
  return Kokkos::subview(matrix, std::pair(rows.begin, rows.end), Kokkos::ALL);
}

/// The call is body(thread, its run of the rows), and may use BLAS.
template <class Body>
void share_rows(const ExecutionSpace& space, int rows, const Body& body) {
  const SerialBlas serial;
  const int threads = space.concurrency();
  Kokkos::parallel_for("miniapp::dense::thin_product", RangePolicy(space, 0, threads),
                       [&](int thread) { body(thread, Communicator{thread, threads}.share(rows)); });
  space.fence("miniapp::dense::thin_product");
}

/// A BLAS shares out the elements of the result, which leaves each thread a sliver when the result is small
/// and the factors are long. Here each thread sums its own run of the terms instead.
template <class T>
void share_the_depth(const ExecutionSpace& space, Form form_of_a, T alpha, const Columns<const T>& a,
                     const Columns<const T>& b, T beta, const Columns<T>& c) {
  const int threads = space.concurrency(), rows = c.extent_int(0), columns = c.extent_int(1);
  const auto parts = allocate<T***>(space, "miniapp::dense::parts", threads, columns, rows);
  share_rows(space, a.extent_int(0), [&](int thread, Range terms) {
    multiply_alone(form_of_a, Form::plain, alpha, some_rows(a, terms), some_rows(b, terms), T(0),
                   Columns<T>(&parts(thread, 0, 0), rows, columns));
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
  const bool inner_products = form_of_a != Form::plain && form_of_b == Form::plain;
  if constexpr (on_host) {
    // The threads' parts then take a small fraction of the factors' memory.
    constexpr int least_aspect = 4;
    const std::size_t threads = space.concurrency();
    const bool thin = threads > 1 && c.size() > 0 && a.size() > 0 &&
                      a.extent(0) >= least_aspect * threads * std::min(c.extent(0), c.extent(1));
    if (thin && inner_products) return share_the_depth(space, form_of_a, alpha, a, b, beta, c);
    // Threads with their own rows of a tall result never wait for one another, as the library's do.
    if (thin && form_of_a == Form::plain)
      return share_rows(space, a.extent_int(0), [&](int /*thread*/, Range rows) {
        multiply_alone(form_of_a, form_of_b, alpha, some_rows(a, rows), b, beta, some_rows(c, rows));
      });
  } else {
    // cuBLAS runs at half its rate or less over some very long sums for a large result, but not over pieces
    // of them.
    constexpr std::int64_t large_result = 1 << 19, piece = 1 << 13;
    const std::int64_t depth = depth_of(form_of_a, a);
    if (inner_products && c.size() >= large_result && depth > piece) {
      for (std::int64_t done = 0; done < depth; done += piece) {
        const Range terms{done, std::min(done + piece, depth)};
        gemm(space, form_of_a, form_of_b, alpha, some_rows(a, terms), some_rows(b, terms),
             done == 0 ? beta : T(1), c);
      }
      return;
    }
  }
  const char first[] = {static_cast<char>(form_of_a), '\0'}, second[] = {static_cast<char>(form_of_b), '\0'};
  KokkosBlas::gemm(space, first, second, alpha, a, b, beta, c);
}

MINIAPP_INSTANTIATE_GEMM

}  // namespace miniapp::backend
