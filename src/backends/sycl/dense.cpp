#include "backends/dense.hpp"

#include <oneapi/mkl/blas.hpp>

#include "backends/sycl/onemkl.hpp"

namespace miniapp::backend {

namespace {

oneapi::mkl::transpose transpose_of(Form form) {
  using enum oneapi::mkl::transpose;
  return form == Form::plain ? nontrans : (form == Form::transposed ? trans : conjtrans);
}

}  // namespace

template <class T>
void gemm(const ExecutionSpace& space, Form form_of_a, Form form_of_b, T alpha, const Columns<const T>& a,
          const Columns<const T>& b, T beta, const Columns<T>& c) {
  using Number = typename Standard<T>::Type;
  if (c.size() == 0) return;
  call_onemkl([&] {
    oneapi::mkl::blas::column_major::gemm(
        space.sycl_queue(), transpose_of(form_of_a), transpose_of(form_of_b), c.extent(0), c.extent(1),
        depth_of(form_of_a, a), static_cast<Number>(alpha), reinterpret_cast<const Number*>(a.data()),
        leading_dimension(a), reinterpret_cast<const Number*>(b.data()), leading_dimension(b),
        static_cast<Number>(beta), reinterpret_cast<Number*>(c.data()), leading_dimension(c));
  });
}

MINIAPP_INSTANTIATE_GEMM

}  // namespace miniapp::backend
