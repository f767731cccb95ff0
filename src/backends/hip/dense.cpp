#include "backends/dense.hpp"

#include <utility>

#include "backends/hip/rocblas.hpp"

namespace miniapp::backend {

namespace {

/// rocBLAS knows a type of number by this name, and multiplies it with this function.
template <class T>
struct Library;
#define MINIAPP_ROCBLAS(Ours, Theirs, function) \
  template <>                                   \
  struct Library<Ours> {                        \
    using Number = Theirs;                      \
    static constexpr auto gemm = function;      \
  }
MINIAPP_ROCBLAS(float, float, rocblas_sgemm);
MINIAPP_ROCBLAS(double, double, rocblas_dgemm);
MINIAPP_ROCBLAS(Kokkos::complex<float>, rocblas_float_complex, rocblas_cgemm);
MINIAPP_ROCBLAS(Kokkos::complex<double>, rocblas_double_complex, rocblas_zgemm);

rocblas_operation operation_of(Form form) {
  if (form == Form::plain) return rocblas_operation_none;
  return form == Form::transposed ? rocblas_operation_transpose : rocblas_operation_conjugate_transpose;
}

template <class Integer>
rocblas_int narrowed(Integer size) {
  if (!std::in_range<rocblas_int>(size))
    throw ResourceError(text("rocBLAS cannot take a matrix with a side of ", size));
  return static_cast<rocblas_int>(size);
}

}  // namespace

template <class T>
void gemm(const ExecutionSpace& space, Form form_of_a, Form form_of_b, T alpha, const Columns<const T>& a,
          const Columns<const T>& b, T beta, const Columns<T>& c) {
  using Number = typename Library<T>::Number;
  const auto theirs = [](const T* ours) { return reinterpret_cast<const Number*>(ours); };
  check_rocblas(
      Library<T>::gemm(rocblas_on(space), operation_of(form_of_a), operation_of(form_of_b),
                       narrowed(c.extent(0)), narrowed(c.extent(1)), narrowed(depth_of(form_of_a, a)),
                       theirs(&alpha), theirs(a.data()), narrowed(leading_dimension(a)), theirs(b.data()),
                       narrowed(leading_dimension(b)), theirs(&beta), reinterpret_cast<Number*>(c.data()),
                       narrowed(leading_dimension(c))),
      "rocBLAS's gemm");
}

MINIAPP_INSTANTIATE_GEMM

}  // namespace miniapp::backend
