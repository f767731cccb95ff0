#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "kernels/reduction/native.hpp"
#include "kernels/reduction/parent/tree.hpp"
#include "kernels/reduction/portable/stream.hpp"
#include "miniapp/reduction.hpp"

namespace miniapp {

using reduction::Add;
using reduction::Or;
using reduction::Result;
using reduction::Table;

namespace {

template <class T>
Table<T> as_table(const View<const T*>& values) {
  return {values, static_cast<std::int64_t>(values.size()), 1, 1};
}

template <class T>
Table<T> as_table(const View<const T**>& rows, int columns) {
  const int width = rows.extent_int(1);
  require(width <= Reduction::widest_row, "rows of ", width, " columns are wider than ",
          Reduction::widest_row);
  require(columns >= 1 && columns <= width, "cannot sum ", columns, " of ", width, " columns");
  return {flat(rows), static_cast<std::int64_t>(rows.extent(0)), width, columns};
}

}  // namespace

FixedPoint FixedPointSum::value() const {
  if (overflowed()) throw std::overflow_error("a fixed-point sum has left its range of +-2^31");
  return {static_cast<std::int64_t>(low)};
}

struct Reduction::State {
  Variant variant = Variant::portable;
  reduction::Workspace work;
  View<FixedPointSum*> device_result;
  Kokkos::View<FixedPointSum*, Kokkos::SharedHostPinnedSpace> host_result;

  template <class Op, class T>
  void launch(const Table<T>& table, Result<Op> result) const {
    if constexpr (MINIAPP_HAS_NATIVE) {
      if (variant == Variant::native) return reduction::reduce_native<Op>(work, table, result);
    }
    if (variant == Variant::parent) return reduction::reduce_parent<Op>(work, table, result);
    reduction::reduce_portable<Op>(work, table, result);
  }

  /// The parent copies its result to the host; the others write it there.
  template <class Op, class T>
  const typename Op::Total* wait_for(const Table<T>& table) const {
    using Total = typename Op::Total;
    const bool copied = variant == Variant::parent;
    FixedPointSum* const result = copied ? device_result.data() : host_result.data();
    launch<Op>(table, Result<Op>(reinterpret_cast<Total*>(result), table.columns));
    if (copied) Kokkos::deep_copy(work.space, host_result, device_result);
    work.space.fence("miniapp::reduction::result");
    return reinterpret_cast<const Total*>(host_result.data());
  }
};

Reduction::Reduction(const Context& context, Variant variant) : m_state(std::make_shared<State>()) {
  const Kokkos::Profiling::ScopedRegion region("miniapp::reduction::set_up");
  const ExecutionSpace& space = context.space;
  auto& work = m_state->work;
  m_state->variant = nearest_variant(variant, MINIAPP_HAS_NATIVE);
  work.space = space;
  if constexpr (on_host) {
    // The default is not the thread count, so that the order of a sum does not depend on that.
    work.most_teams = context.launch->get("reduction.teams", 1024, 1, 1 << 16);
  } else {
    work.threads = m_state->variant == Variant::parent
                       ? reduction::parent_threads
                       : context.launch->get("reduction.team_size", 512, 32, 512, 32);
    work.most_teams = context.launch->get("reduction.teams", space.concurrency() / work.threads, 1, 1 << 16);
  }
  work.partials =
      allocate<FixedPointSum*>(space, "miniapp::reduction::partials", work.most_teams * widest_row);
  work.finished_teams = zeros<unsigned>(space, "miniapp::reduction::finished_teams");
  m_state->device_result = zeros<FixedPointSum*>(space, "miniapp::reduction::result", widest_row);
  m_state->host_result = decltype(State::host_result)(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, "miniapp::reduction::host_result"), widest_row);
}

Variant Reduction::variant() const { return m_state->variant; }

template <class T>
SumOf<T> Reduction::sum(const View<const T*>& values) {
  return *m_state->wait_for<Add<SumOf<T>>>(as_table(values));
}

template <class T>
void Reduction::sum(const View<const T*>& values, const View<SumOf<T>>& result) {
  m_state->launch<Add<SumOf<T>>>(as_table(values), flat(result));
}

template <class T>
std::vector<SumOf<T>> Reduction::column_sum(const View<const T**>& rows, int columns) {
  const auto* sums = m_state->wait_for<Add<SumOf<T>>>(as_table(rows, columns));
  return {sums, sums + columns};
}

template <class T>
void Reduction::column_sum(const View<const T**>& rows, const View<SumOf<T>*>& result) {
  m_state->launch<Add<SumOf<T>>>(as_table(rows, result.extent_int(0)), result);
}

template <class T>
bool Reduction::any(const View<const T*>& values) {
  return *m_state->wait_for<Or>(as_table(values)) != 0;
}

template <class T>
void Reduction::any(const View<const T*>& values, const View<int>& result) {
  m_state->launch<Or>(as_table(values), flat(result));
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define MINIAPP_INSTANTIATE_SUMS(T)                                                     \
  template SumOf<T> Reduction::sum<T>(const View<const T*>&);                           \
  template void Reduction::sum<T>(const View<const T*>&, const View<SumOf<T>>&);        \
  template std::vector<SumOf<T>> Reduction::column_sum<T>(const View<const T**>&, int); \
  template void Reduction::column_sum<T>(const View<const T**>&, const View<SumOf<T>*>&);
// NOLINTEND(bugprone-macro-parentheses)
MINIAPP_INSTANTIATE_SUMS(int)
MINIAPP_INSTANTIATE_SUMS(float)
MINIAPP_INSTANTIATE_SUMS(double)
MINIAPP_INSTANTIATE_SUMS(FixedPoint)
template bool Reduction::any<int>(const View<const int*>&);
template void Reduction::any<int>(const View<const int*>&, const View<int>&);
template bool Reduction::any<std::uint8_t>(const View<const std::uint8_t*>&);
template void Reduction::any<std::uint8_t>(const View<const std::uint8_t*>&, const View<int>&);

}  // namespace miniapp
