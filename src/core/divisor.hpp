#pragma once

#include "core/kernel.hpp"

namespace miniapp {

/// A Divisor is known only at run time, but divides numbers below 2^31 at the price of a multiplication.
class Divisor {
 public:
  constexpr explicit Divisor(int divisor) : m_divisor(divisor), m_reciprocal(~0U / m_divisor) {}

  /// `divide` leaves the quotient in `number`, and returns the remainder.
  KOKKOS_FORCEINLINE_FUNCTION int divide(std::uint32_t& number) const {
    constexpr unsigned reciprocal_bits = 32;
    const auto estimate = static_cast<std::uint32_t>(std::uint64_t{number} * m_reciprocal >> reciprocal_bits);
    const std::uint32_t rest = number - estimate * m_divisor;
    number = estimate + (rest >= m_divisor ? 1 : 0);
    return static_cast<int>(rest >= m_divisor ? rest - m_divisor : rest);
  }

  constexpr int value() const { return static_cast<int>(m_divisor); }

 private:
  std::uint32_t m_divisor, m_reciprocal;
};

}  // namespace miniapp
