#pragma once

#include <complex>

#include "core/kernel.hpp"

namespace miniapp::backend {

/// A library knows a number of Kokkos's by this type.
template <class T>
struct Standard {
  using Type = T;
};
template <class Real>
struct Standard<Kokkos::complex<Real>> {
  using Type = std::complex<Real>;
};

}  // namespace miniapp::backend
