#pragma once

#include <cstdint>
#include <vector>

#include "miniapp/context.hpp"

namespace miniapp {

/// Tinker9 stores an energy or a virial as the number times 2^32, truncated. Sums of these do not depend on
/// order.
struct FixedPoint {
  std::int64_t scaled;
};

/// A sum of FixedPoint numbers has 128 bits, so that overflow shows.
struct FixedPointSum {
  std::uint64_t low;
  std::int64_t high;

  /// The sum has overflowed if it lies outside FixedPoint's range of +-2^31.
  KOKKOS_INLINE_FUNCTION bool overflowed() const { return high != static_cast<std::int64_t>(low) >> 63; }

  /// `value` throws std::overflow_error if the sum has overflowed.
  FixedPoint value() const;
};

/// A sum is a 64-bit integer for int, a double for float and double, and a FixedPointSum for FixedPoint.
template <class T>
using SumOf = std::conditional_t<std::is_same_v<T, FixedPoint>, FixedPointSum,
                                 std::conditional_t<std::is_integral_v<T>, std::int64_t, double>>;

/// This plan reduces any number of this rank's values. The same input gives the same bits on every call.
///
/// Each reduction comes in two forms. One waits and returns the result; the other leaves it on the device.
class Reduction {
 public:
  static constexpr int widest_row = 16;

  explicit Reduction(const Context& context, Variant variant = Variant::best);

  Variant variant() const;

  /// T is int, float, double or FixedPoint.
  template <class T>
  SumOf<T> sum(const View<const T*>& values);
  template <class T>
  void sum(const View<const T*>& values, const View<SumOf<T>>& result);

  /// These sum the first columns of rows up to `widest_row` wide. The other columns may hold anything.
  template <class T>
  std::vector<SumOf<T>> column_sum(const View<const T**>& rows, int columns);
  template <class T>
  void column_sum(const View<const T**>& rows, const View<SumOf<T>*>& result);

  /// These say whether any value is not zero. T is int or std::uint8_t; the device's result is 0 or 1.
  template <class T>
  bool any(const View<const T*>& values);
  template <class T>
  void any(const View<const T*>& values, const View<int>& result);

 private:
  struct State;
  std::shared_ptr<State> m_state;
};

}  // namespace miniapp
