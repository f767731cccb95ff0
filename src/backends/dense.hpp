#pragma once

// A back end's dense.cpp multiplies matrices in the execution space's memory.

#include "core/kernel.hpp"

namespace miniapp::backend {

/// The matrix is column-major, as BLAS sees it. Its columns may be further apart than they are long.
template <class T>
using Columns =
    Kokkos::View<T**, Kokkos::LayoutLeft, Kokkos::Device<ExecutionSpace, ExecutionSpace::memory_space>>;

/// A matrix enters a product in one of these forms. The values are BLAS's letters.
enum class Form : char { plain = 'N', transposed = 'T', adjoint = 'C' };

/// `gemm` launches c = alpha a b + beta c, with each factor in its form. T is float, double, or a
/// Kokkos::complex of either. With a `beta` of zero, c is not read.
template <class T>
void gemm(const ExecutionSpace& space, Form form_of_a, Form form_of_b, T alpha, const Columns<const T>& a,
          const Columns<const T>& b, T beta, const Columns<T>& c);

/// The factors of a product have this many columns and rows in common.
template <class T>
std::int64_t depth_of(Form form_of_a, const Columns<const T>& a) {
  return static_cast<std::int64_t>(a.extent(form_of_a == Form::plain ? 1 : 0));
}

/// BLAS wants a leading dimension of at least 1, even for an empty matrix.
template <class T>
std::int64_t leading_dimension(const Columns<T>& matrix) {
  return static_cast<std::int64_t>(std::max<std::size_t>(matrix.stride(1), 1));
}

// A dense.cpp ends with this, inside the namespace.
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define MINIAPP_GEMM_OF(T)                                                             \
  template void gemm<T>(const ExecutionSpace&, Form, Form, T, const Columns<const T>&, \
                        const Columns<const T>&, T, const Columns<T>&);
// NOLINTEND(bugprone-macro-parentheses)
#define MINIAPP_INSTANTIATE_GEMM \
  MINIAPP_GEMM_OF(float)         \
  MINIAPP_GEMM_OF(double) MINIAPP_GEMM_OF(Kokkos::complex<float>) MINIAPP_GEMM_OF(Kokkos::complex<double>)

}  // namespace miniapp::backend
