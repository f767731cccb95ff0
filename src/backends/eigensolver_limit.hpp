#pragma once

// The libraries count their workspace in 32 bits, which limits the order of an eigenproblem.

#include <functional>

namespace miniapp::backend {

/// No larger matrix has an element count that fits in 32 bits.
constexpr int largest_countable_order = 46340;

/// A back end's eigensolver.cpp asks its library for the limit. A GPU's library can be asked only once Kokkos
/// has started, and until then the result is `largest_countable_order`.
int largest_eigenproblem();

/// The result is the last order for which the library's count of its workspace has not overflowed. A true
/// count is at least the size of the matrix.
inline int largest_order_with(const std::function<double(int order)>& workspace) {
  int good = 0;
  for (int bad = largest_countable_order + 1; bad - good > 1;) {
    const int order = (good + bad) / 2;
    (workspace(order) >= static_cast<double>(order) * order ? good : bad) = order;
  }
  return good;
}

}  // namespace miniapp::backend
