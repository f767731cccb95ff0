#pragma once

// A host thread hands a product straight to BLAS here, when it is too small to share or to pay for views.

namespace miniapp::backend {

/// The matrix is column-major, and its columns lie `stride` apart. Its `form` is BLAS's letter.
template <class T>
struct SmallFactor {
  const T* start;
  int stride;
  char form = 'N';
};

/// The result is c = alpha a b + beta c, with `rows` x `columns` elements of `depth` terms. T is float,
/// double, or a std::complex of either.
template <class T>
void small_product(int rows, int columns, int depth, T alpha, SmallFactor<T> a, SmallFactor<T> b, T beta,
                   T* c, int stride_of_c);

}  // namespace miniapp::backend
