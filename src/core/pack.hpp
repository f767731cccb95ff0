#pragma once

// This arithmetic is written once for a type T, which is either a number or a SIMD register of numbers.

#include "core/kernel.hpp"

#ifndef MINIAPP_ON_DEVICE
#include <Kokkos_SIMD.hpp>
#define MINIAPP_HOST_SIMD
#endif

namespace miniapp {

template <class T>
struct PackTraits {
  using Scalar = T;
  static constexpr int lanes = 1;
};

#ifdef MINIAPP_HOST_SIMD
/// A pack is the widest SIMD register of the execution space.
template <class Real>
using Pack = Kokkos::Experimental::simd<Real>;

template <class Real, class Abi>
struct PackTraits<Kokkos::Experimental::basic_simd<Real, Abi>> {
  using Scalar = Real;
  static constexpr int lanes = Kokkos::Experimental::basic_simd<Real, Abi>::size();
};
#else
template <class Real>
using Pack = Real;
#endif

template <class T>
constexpr int lanes = PackTraits<T>::lanes;
template <class T>
using ScalarOf = typename PackTraits<T>::Scalar;

/// Lane i of the result is element(i).
template <class T, class Element>
KOKKOS_FORCEINLINE_FUNCTION T generate(const Element& element) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(element(0));
  } else {
    return T([&](std::size_t lane) { return static_cast<ScalarOf<T>>(element(static_cast<int>(lane))); });
  }
}

template <class T, class Stored>
KOKKOS_FORCEINLINE_FUNCTION T load(const Stored* from) {
#ifdef MINIAPP_HOST_SIMD
  if constexpr (!std::is_arithmetic_v<T> && std::is_same_v<ScalarOf<T>, Stored>) {
    return T(from, Kokkos::Experimental::simd_flag_default);
  }
#endif
  return generate<T>([&](int lane) { return from[lane]; });
}

template <class T, class Stored>
KOKKOS_FORCEINLINE_FUNCTION void store(const T& value, Stored* to) {
  if constexpr (std::is_arithmetic_v<T>) {
    *to = static_cast<Stored>(value);
  } else if constexpr (!std::is_same_v<ScalarOf<T>, Stored>) {
    ScalarOf<T> held[lanes<T>];
    store(value, held);
    for (int lane = 0; lane < lanes<T>; ++lane) to[lane] = static_cast<Stored>(held[lane]);
  } else {
#ifdef MINIAPP_HOST_SIMD
    Kokkos::Experimental::simd_unchecked_store(value, to, Kokkos::Experimental::simd_flag_default);
#endif
  }
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION double sum_of_lanes(const T& value) {
  ScalarOf<T> held[lanes<T>];
  store(value, held);
  double sum = 0;
  for (int lane = 0; lane < lanes<T>; ++lane) sum += held[lane];
  return sum;
}

/// The result is true if a <= b in every lane. Registers must be compared only through this function, because
/// Kokkos 5.0.2 has > and >= the wrong way round for AVX-512.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool all_at_most(const T& a, const T& b) {
  if constexpr (std::is_arithmetic_v<T>) {
    return a <= b;
  } else {
    return all_of(a <= b);
  }
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T zero_if_at_most(const T& x, const T& limit) {
  if constexpr (std::is_arithmetic_v<T>) {
    return x <= limit ? 0 : x;
  } else {
    return condition(x <= limit, T(0), x);
  }
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T dot(const T (&a)[3], const T (&b)[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T inverse_sqrt(const T& x) {
  if constexpr (std::is_arithmetic_v<T>) {
    return Kokkos::rsqrt(x);
  } else {
    return T(1) / Kokkos::sqrt(x);
  }
}

/// The result is the nearest whole number. Ties may go either way.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T nearest_whole(const T& x) {
  if constexpr (std::is_arithmetic_v<T>) {
    // Kokkos lacks this function on one back end, and every device compiler has the built-in ones.
    if constexpr (std::is_same_v<T, float>) {
      return __builtin_rintf(x);
    } else {
      return __builtin_rint(x);
    }
  } else {
    return Kokkos::round(x);
  }
}

}  // namespace miniapp
