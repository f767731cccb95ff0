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

}  // namespace miniapp::backend
