#pragma once

// Kernels take their policies, allocations and copies from here. All of them name the execution space
// instance.

#include <string>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/require.hpp"
#include "miniapp/context.hpp"

namespace miniapp {

/// This is true if kernels run on the host's processor.
constexpr bool on_host = std::is_same_v<ExecutionSpace::memory_space, Kokkos::HostSpace>;

using RangePolicy = Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<std::int64_t>>;
using TeamPolicy = Kokkos::TeamPolicy<ExecutionSpace>;
using Team = TeamPolicy::member_type;
template <class DataType>
using HostView = Kokkos::View<DataType, Kokkos::LayoutRight, Kokkos::HostSpace>;

/// An unmanaged view does not keep its array alive. It costs a kernel no more than a pointer and the extents.
template <class DataType>
using Unmanaged =
    Kokkos::View<DataType, Kokkos::LayoutRight, ExecutionSpace::memory_space, Kokkos::MemoryUnmanaged>;

/// The result is the variant that runs when `wanted` is asked of a kernel that has, or lacks, a native one.
constexpr Variant nearest_variant(Variant wanted, bool has_native) {
  if (has_native && (wanted == Variant::best || wanted == Variant::native)) return Variant::native;
  return wanted == Variant::parent ? wanted : Variant::portable;
}

/// A team has `threads` threads on a device, and one on the host.
inline TeamPolicy teams(const ExecutionSpace& space, std::int64_t count, int threads) {
  return {space, static_cast<int>(count), on_host ? 1 : threads};
}

/// Every scratch array starts at a multiple of this many bytes.
constexpr int scratch_array_alignment = 16;

template <class T>
KOKKOS_INLINE_FUNCTION T* take_scratch(const Team& team, std::size_t count) {
  return static_cast<T*>(
      team.team_scratch(0).get_shmem_aligned(count * sizeof(T), int{scratch_array_alignment}));
}

/// A kernel must request this much scratch memory for one take_scratch.
template <class T>
constexpr std::size_t scratch_bytes(std::size_t count) {
  return count * sizeof(T) + scratch_array_alignment;
}

/// `static_for` calls body(std::integral_constant<int, i>) for i from I to Count - 1.
template <int Count, int I = 0, class Body>
KOKKOS_FORCEINLINE_FUNCTION void static_for(const Body& body) {
  if constexpr (I < Count) {
    body(std::integral_constant<int, I>());
    static_for<Count, I + 1>(body);
  }
}

/// The kernel calls body(row, i) for i below `length` in each row. Host threads take whole rows.
template <class Body>
void for_each_in_rows(const std::string& label, const ExecutionSpace& space, std::int64_t rows, int length,
                      const Body& body) {
  Kokkos::parallel_for(
      label, RangePolicy(space, 0, on_host ? rows : rows * length), KOKKOS_LAMBDA(std::int64_t item) {
        const std::int64_t row = on_host ? item : item / length;
        const int first = on_host ? 0 : static_cast<int>(item - row * length);
        for (int i = first; i < (on_host ? length : first + 1); ++i) body(row, i);
      });
}

/// The new array is not initialised.
template <class DataType, class... Extents>
View<DataType> allocate(const ExecutionSpace& space, const std::string& label, Extents... extents) {
  return View<DataType>(Kokkos::view_alloc(space, Kokkos::WithoutInitializing, label), extents...);
}

template <class DataType, class... Extents>
View<DataType> zeros(const ExecutionSpace& space, const std::string& label, Extents... extents) {
  return View<DataType>(Kokkos::view_alloc(space, label), extents...);
}

/// The result shows the elements of a contiguous view as one row. The view stays their owner.
template <class Source>
auto flat(const Source& view) {
  return View<typename Source::value_type*>(view.data(), view.size());
}

template <class T>
View<T*> upload(const ExecutionSpace& space, const std::string& label, const std::vector<T>& values) {
  auto view = allocate<T*>(space, label, values.size());
  Kokkos::deep_copy(space, view, HostView<const T*>(values.data(), values.size()));
  space.fence("miniapp::upload");
  return view;
}

template <class Source>
auto download(const ExecutionSpace& space, const Source& view) {
  using T = typename Source::non_const_value_type;
  std::vector<T> values(view.size());
  Kokkos::deep_copy(space, HostView<T*>(values.data(), values.size()), flat(view));
  space.fence("miniapp::download");
  return values;
}

template <class To, class From>
std::vector<To> converted(const std::vector<From>& values) {
  return {values.begin(), values.end()};
}

/// A reduction adds these few numbers component by component.
template <class T, int Count>
struct Sums {
  T value[Count] = {};

  KOKKOS_INLINE_FUNCTION T& operator[](int i) { return value[i]; }
  KOKKOS_INLINE_FUNCTION const T& operator[](int i) const { return value[i]; }
  KOKKOS_INLINE_FUNCTION Sums& operator+=(const Sums& other) {
    for (int i = 0; i < Count; ++i) value[i] += other.value[i];
    return *this;
  }
};

/// The six sums gain the upper triangle of a b^T (xx, xy, xz, yy, yz, zz).
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void add_outer_product(T* sums, const T (&a)[3], const T (&b)[3]) {
  sums[0] += a[0] * b[0];
  sums[1] += a[0] * b[1];
  sums[2] += a[0] * b[2];
  sums[3] += a[1] * b[1];
  sums[4] += a[1] * b[2];
  sums[5] += a[2] * b[2];
}

}  // namespace miniapp

template <class T, int Count>
struct Kokkos::reduction_identity<miniapp::Sums<T, Count>> {
  KOKKOS_FORCEINLINE_FUNCTION static miniapp::Sums<T, Count> sum() { return {}; }
};
