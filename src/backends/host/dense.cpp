// Kokkos Kernels multiplies where the matrices are, through the vendor's BLAS if it was built with one. So a
// GPU that takes this file makes no copy to the host.

#include "backends/dense.hpp"

#include <KokkosBlas3_gemm.hpp>

namespace miniapp::backend {

template <class T>
void gemm(const ExecutionSpace& space, Form form_of_a, Form form_of_b, T alpha, const Columns<const T>& a,
          const Columns<const T>& b, T beta, const Columns<T>& c) {
  const char first[] = {static_cast<char>(form_of_a), '\0'}, second[] = {static_cast<char>(form_of_b), '\0'};
  KokkosBlas::gemm(space, first, second, alpha, a, b, beta, c);
}

MINIAPP_INSTANTIATE_GEMM

}  // namespace miniapp::backend
