#include "backends/host/small_product.hpp"

#include <complex>
#include <cstddef>
#include <tuple>

/// The last arguments are the lengths of Fortran's strings.
template <class T>
using Gemm = void(const char* form_of_a, const char* form_of_b, const int* m, const int* n, const int* k,
                  const T* alpha, const T* a, const int* lda, const T* b, const int* ldb, const T* beta, T* c,
                  const int* ldc, std::size_t, std::size_t);
extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
Gemm<float> sgemm_;
Gemm<double> dgemm_;
Gemm<std::complex<float>> cgemm_;
Gemm<std::complex<double>> zgemm_;
// NOLINTEND(readability-identifier-naming)
}

namespace miniapp::backend {

template <class T>
void small_product(int rows, int columns, int depth, T alpha, SmallFactor<T> a, SmallFactor<T> b, T beta,
                   T* c, int stride_of_c) {
  Gemm<T>* const gemm = std::get<Gemm<T>*>(std::tuple(&sgemm_, &dgemm_, &cgemm_, &zgemm_));
  gemm(&a.form, &b.form, &rows, &columns, &depth, &alpha, a.start, &a.stride, b.start, &b.stride, &beta, c,
       &stride_of_c, 1, 1);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define MINIAPP_INSTANTIATE(T) \
  template void small_product(int, int, int, T, SmallFactor<T>, SmallFactor<T>, T, T*, int);
// NOLINTEND(bugprone-macro-parentheses)
MINIAPP_INSTANTIATE(float)
MINIAPP_INSTANTIATE(double)
MINIAPP_INSTANTIATE(std::complex<float>)
MINIAPP_INSTANTIATE(std::complex<double>)

}  // namespace miniapp::backend
