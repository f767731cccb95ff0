#pragma once

// The host's BLAS and LAPACK have threads of their own, apart from Kokkos's.

#include <optional>

namespace miniapp::backend {

/// OpenBLAS otherwise takes every core, however few threads the back end has. Other libraries are left alone.
void limit_blas_threads(int most);

/// The result is empty if the library has no way to tell.
std::optional<int> blas_threads();

}  // namespace miniapp::backend
