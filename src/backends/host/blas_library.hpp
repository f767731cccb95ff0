#pragma once

// The host's BLAS and LAPACK choose their own kernels, and have threads apart from Kokkos's.

#include <optional>
#include <string>

namespace miniapp::backend {

/// OpenBLAS otherwise takes every core, however few threads the back end has. Other libraries are left alone.
void limit_blas_threads(int most);

/// The result is empty if the library has no way to tell.
std::optional<int> blas_threads();

/// If the library is OpenBLAS, the result is its version and the processor whose kernels it chose.
std::optional<std::string> openblas_configuration();

/// While this lives, each of our threads can call BLAS for itself. A library that uses OpenMP sees to that,
/// but an OpenBLAS with threads of its own would make the callers take turns at them.
class SerialBlas {
 public:
  SerialBlas();
  ~SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;

 private:
  int m_threads = 0;
};

}  // namespace miniapp::backend
