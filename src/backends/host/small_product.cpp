#include "backends/host/small_product.hpp"

#include <cstddef>
#include <tuple>

/// The last arguments are the lengths of Fortran's strings.
template <class T>
using Gemm = void(const char* form_of_a, const char* form_of_b, const int* m, const int* n, const int* k,
                  const T* alpha, const T* a, const int* lda, const T* b, const int* ldb, const T* beta, T* c,
                  const int* ldc, std::size_t, std::size_t);
extern "C" {
Gemm<float> sgemm_;   // NOLINT(readability-identifier-naming)
Gemm<double> dgemm_;  // NOLINT(readability-identifier-naming)
}

namespace miniapp::backend {

template <class T>
void small_product(int rows, int columns, int depth, T alpha, SmallFactor<T> a, SmallFactor<T> b, T beta,
                   T* c, int stride_of_c) {
  Gemm<T>* const gemm = std::get<Gemm<T>*>(std::tuple(&sgemm_, &dgemm_));
  gemm(a.transposed ? "T" : "N", b.transposed ? "T" : "N", &rows, &columns, &depth, &alpha, a.start,
       &a.stride, b.start, &b.stride, &beta, c, &stride_of_c, 1, 1);
}

template void small_product(int, int, int, float, SmallFactor<float>, SmallFactor<float>, float, float*, int);
template void small_product(int, int, int, double, SmallFactor<double>, SmallFactor<double>, double, double*,
                            int);

}  // namespace miniapp::backend
