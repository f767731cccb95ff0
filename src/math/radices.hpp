#pragma once

#include <initializer_list>
#include <optional>

namespace miniapp {

// Short transforms of these lengths are compiled. They reach every length up to 480 whose factors are 2, 3, 5
// and 7, from 8 on.
#define MINIAPP_RADICES 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 15, 16
#define MINIAPP_OUTER_RADICES MINIAPP_RADICES, 18, 20
#define MINIAPP_MIDDLE_RADICES 2, 3, 5, 7

constexpr int longest_line = 512;

/// A line is transformed in stages of short transforms. With a `middle` of 1 it has only two.
struct Radices {
  int outer, middle, inner;
};

/// The result has the fewest stages, and then the shortest outer transform that is no shorter than the inner.
constexpr std::optional<Radices> radices_of(int length) {
  if (length > longest_line) return std::nullopt;
  for (const bool three_stages : {false, true}) {
    for (const int outer : {MINIAPP_OUTER_RADICES}) {
      for (const int middle : {1, MINIAPP_MIDDLE_RADICES}) {
        for (const int inner : {MINIAPP_RADICES}) {
          if ((middle > 1) == three_stages && inner <= outer && outer * middle * inner == length)
            return Radices{outer, middle, inner};
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace miniapp
