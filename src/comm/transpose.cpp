#include "comm/transpose.hpp"

#include <numeric>

namespace miniapp {

namespace {

std::vector<int> even_owners(const Communicator& ranks, int columns) {
  std::vector<int> owners;
  const std::vector<std::int64_t> firsts = first_of_shares(ranks, columns);
  for (int rank = 0; rank < ranks.size; ++rank) owners.resize(firsts[rank + 1], rank);
  return owners;
}

}  // namespace

Transpose::Transpose(const Context& context, const std::vector<int>& owners)
    : m_context(context), m_first_columns(context.communicator.size + 1) {
  std::vector<Column> columns(owners.size());
  for (std::size_t n = 0; n < owners.size(); ++n) {
    if (owners[n] != nobody) columns[n].own = static_cast<int>(m_first_columns[owners[n] + 1]++);
  }
  std::partial_sum(m_first_columns.begin(), m_first_columns.end(), m_first_columns.begin());
  for (std::size_t n = 0; n < owners.size(); ++n) {
    if (owners[n] == nobody) continue;
    columns[n].before = static_cast<int>(m_first_columns[owners[n]]);
    columns[n].count = static_cast<int>(m_first_columns[owners[n] + 1]) - columns[n].before;
  }
  m_columns = upload(context.space, "miniapp::transpose::columns", columns);
}

Transpose::Transpose(const Context& context, int columns)
    : Transpose(context, even_owners(context.communicator, columns)) {}

template <class T>
void Transpose::pack(const T* rows, std::int64_t count, std::int64_t pitch, const View<T*>& to,
                     int width) const {
  const Packed at = packed(count);
  for_each_in_rows(
      "miniapp::transpose::pack", m_context.space, count, m_columns.extent_int(0),
      KOKKOS_LAMBDA(std::int64_t row, int column) {
        if (!at.has(column)) return;
        const std::int64_t place = at(row, column) * width, plain = (row * pitch + column) * width;
        for (int n = 0; n < width; ++n) to(place + n) = rows[plain + n];
      });
}

template <class T>
void Transpose::unpack(const View<T*>& from, T* rows, std::int64_t count, std::int64_t pitch,
                       int width) const {
  const Packed at = packed(count);
  for_each_in_rows(
      "miniapp::transpose::unpack", m_context.space, count, m_columns.extent_int(0),
      KOKKOS_LAMBDA(std::int64_t row, int column) {
        const std::int64_t place = at(row, column) * width, plain = (row * pitch + column) * width;
        for (int n = 0; n < width; ++n) rows[plain + n] = at.has(column) ? from(place + n) : T(0);
      });
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define MINIAPP_INSTANTIATE(T)                                                                     \
  template void Transpose::pack(const T*, std::int64_t, std::int64_t, const View<T*>&, int) const; \
  template void Transpose::unpack(const View<T*>&, T*, std::int64_t, std::int64_t, int) const;
// NOLINTEND(bugprone-macro-parentheses)
MINIAPP_INSTANTIATE(double)
MINIAPP_INSTANTIATE(Kokkos::complex<float>)
MINIAPP_INSTANTIATE(Kokkos::complex<double>)

}  // namespace miniapp
