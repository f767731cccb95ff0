#pragma once

// The variants of a reduction share these types. Every reduction folds the first columns of a table; a plain
// sum is a table one column wide.

#include "core/kernel.hpp"
#include "miniapp/reduction.hpp"

namespace miniapp::reduction {

/// An operation turns each input into a Total with `lift`, and folds Totals with `join`, from Total{}.
template <class TotalType>
struct Add {
  using Total = TotalType;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static Total lift(T value) {
    return static_cast<Total>(value);
  }
  KOKKOS_FORCEINLINE_FUNCTION static Total join(Total a, Total b) { return a + b; }
};

template <>
struct Add<FixedPointSum> {
  using Total = FixedPointSum;

  KOKKOS_FORCEINLINE_FUNCTION static Total lift(FixedPoint value) {
    constexpr int sign_bit = 63;
    return {static_cast<std::uint64_t>(value.scaled), value.scaled >> sign_bit};
  }
  KOKKOS_FORCEINLINE_FUNCTION static Total lift(Total value) { return value; }
  KOKKOS_FORCEINLINE_FUNCTION static Total join(Total a, Total b) {
    const std::uint64_t low = a.low + b.low;
    return {low, a.high + b.high + static_cast<std::int64_t>(low < a.low)};
  }
};

struct Or {
  using Total = int;

  KOKKOS_FORCEINLINE_FUNCTION static Total lift(int value) { return static_cast<int>(value != 0); }
  KOKKOS_FORCEINLINE_FUNCTION static Total join(Total a, Total b) { return a | b; }
};

template <class T>
struct Table {
  Unmanaged<const T*> values;  ///< [row][column]
  std::int64_t rows;
  int width;
  int columns;  ///< This many columns are reduced.
};

/// A reduction leaves a Total for each reduced column in this.
template <class Op>
using Result = Unmanaged<typename Op::Total*>;

/// A plan keeps its launch shape and its memory here between calls.
struct Workspace {
  ExecutionSpace space;
  int threads = 0;
  int most_teams = 0;
  View<FixedPointSum*> partials;  ///< Each team has a row, which is sized for the largest Total.
  View<unsigned> finished_teams;  ///< The count is zero between calls.

  template <class Total>
  Unmanaged<Total*> partials_as() const {
    return Unmanaged<Total*>(reinterpret_cast<Total*>(partials.data()), partials.size());
  }
  /// The result is enough teams to take `per_team` items each, from 1 up to `most_teams`.
  int teams_for(std::int64_t items, std::int64_t per_team) const {
    return static_cast<int>(std::clamp<std::int64_t>(divide_up(items, per_team), 1, most_teams));
  }
};

/// A team folds the rows of cells that it shares into the first row, by halving.
template <class Op, class Barrier>
KOKKOS_INLINE_FUNCTION void fold_rows(typename Op::Total* cells, int rows, int width, int thread, int threads,
                                      const Barrier& barrier) {
  barrier();
  while (rows > 1) {
    const int kept = (rows + 1) / 2;
    for (int i = thread; i < (rows - kept) * width; i += threads) {
      cells[i] = Op::join(cells[i], cells[i + kept * width]);
    }
    barrier();
    rows = kept;
  }
}

}  // namespace miniapp::reduction
