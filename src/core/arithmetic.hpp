#pragma once

#include <cstdint>

namespace miniapp {

constexpr double pi = 3.14159265358979323846;

template <class Integer, class Step>
constexpr Integer divide_up(Integer count, Step step) {
  return (count + static_cast<Integer>(step) - 1) / static_cast<Integer>(step);
}

template <class Integer, class Step>
constexpr Integer round_up(Integer count, Step step) {
  return divide_up(count, step) * static_cast<Integer>(step);
}

/// The result is the remainder in [0, period), for negative indices too.
constexpr int wrap(int index, int period) { return (index % period + period) % period; }

/// SplitMix64 gives seeded random numbers that depend on an index and not on the order of drawing.
struct Random {
  std::uint64_t seed = 0;

  constexpr std::uint64_t bits(std::uint64_t index) const {
    std::uint64_t z = seed + (index + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }
  /// The result is uniform in [-1, 1): it is the top 53 bits times 2^-52, less 1.
  constexpr double uniform(std::uint64_t index) const {
    return static_cast<double>(bits(index) >> 11U) * 0x1p-52 - 1;
  }
  constexpr std::int64_t below(std::int64_t limit, std::uint64_t index) const {
    return static_cast<std::int64_t>(bits(index) % static_cast<std::uint64_t>(limit));
  }
  /// Each number selects an independent sequence.
  constexpr Random stream(std::uint64_t number) const { return {bits(number)}; }
};

}  // namespace miniapp
