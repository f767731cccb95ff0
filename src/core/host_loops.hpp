#pragma once

// These loops run on the host's threads, for set-up and checks that are compiled without Kokkos.

#include <cstring>
#include <functional>
#include <type_traits>
#include <vector>

#include "miniapp/geometry.hpp"

namespace miniapp {

/// Unless the caller says otherwise, a thread takes at least this many items at a time.
constexpr std::int64_t default_shortest_range = 4096;

/// The result is true if kernels too run on these threads, in the host's memory.
bool device_is_host();

/// The count is of Kokkos's host threads, or of the processor's before Kokkos is initialised.
int host_thread_count();

/// `for_ranges` calls work(range) in parallel for ranges that cover 0 to `count`, and waits. Only the last
/// may be shorter than `shortest`. If calls throw, it rethrows what the earliest range threw. It must not be
/// nested.
void for_ranges(std::int64_t count, const std::function<void(Range)>& work,
                std::int64_t shortest = default_shortest_range);

/// `reduce_ranges` joins the values of part(range) in order. The ranges do not depend on the number of
/// threads, so nor does the rounding.
template <class T, class Part, class Join>
T reduce_ranges(std::int64_t count, T total, const Part& part, const Join& join,
                std::int64_t shortest = default_shortest_range) {
  constexpr int most_ranges = 256;
  const std::int64_t length = std::max(shortest, count / most_ranges + 1);
  std::vector<T> parts((count + length - 1) / length, total);
  for_ranges(
      std::ssize(parts),
      [&](Range some) {
        for (auto n = some.begin; n < some.end; ++n)
          parts[n] = part(Range{n * length, std::min(count, (n + 1) * length)});
      },
      1);
  for (const T& one : parts) total = join(total, one);
  return total;
}

/// `reserve_large` makes room in an empty vector. All threads share the page faults, which cost more than
/// filling it.
template <class T>
void reserve_large(std::vector<T>& values, std::int64_t count) {
  static_assert(std::is_trivially_copyable_v<T>);
  constexpr int least_bytes_per_range = 1 << 24;
  values.reserve(count);
  void* storage = values.data();
  for_ranges(
      count * std::int64_t{sizeof(T)},
      [&](Range bytes) { std::memset(static_cast<char*>(storage) + bytes.begin, 0, bytes.size()); },
      least_bytes_per_range);
}

/// The result equals std::vector<T>(count), but is faster to make.
template <class T>
std::vector<T> large_vector(std::int64_t count) {
  std::vector<T> values;
  reserve_large(values, count);
  values.resize(count);
  return values;
}

}  // namespace miniapp
