#pragma once

#include "comm/collectives.hpp"

namespace miniapp {

/// Ranks hold a matrix in one of two ways: each has all the rows of its own columns, or all the columns of a
/// range of rows. A Transpose turns either into the other, in one all-to-all. Whole rows are kept packed, as
/// a block for each rank that has that rank's columns.
class Transpose {
 public:
  static constexpr int nobody = -1;

  struct Column {
    int before;  ///< The earlier ranks have this many columns.
    int count;   ///< Its own rank has this many, or 0 if it is nobody's.
    int own;     ///< It has this place among them.
  };

  /// A kernel finds the elements of packed rows through this.
  struct Packed {
    Unmanaged<const Column*> columns;
    std::int64_t rows;

    KOKKOS_FORCEINLINE_FUNCTION bool has(int column) const { return columns(column).count > 0; }
    KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator()(std::int64_t row, int column) const {
      const Column place = columns(column);
      return rows * place.before + row * place.count + place.own;
    }
  };

  /// Each column has an owner, or is nobody's and is left out. An owner keeps its columns in order.
  Transpose(const Context& context, const std::vector<int>& owners);
  /// In this form each rank has its even share of the columns.
  Transpose(const Context& context, int columns);

  int own_columns() const {
    const int rank = m_context.communicator.rank;
    return static_cast<int>(m_first_columns[rank + 1] - m_first_columns[rank]);
  }
  /// A packed row has this many elements.
  std::int64_t packed_columns() const { return m_first_columns.back(); }
  Packed packed(std::int64_t rows) const { return {m_columns, rows}; }

  // Rank r has the rows from first_rows[r] up to first_rows[r + 1]. An element is `width` values. A rank that
  // is alone may give one array as both.

  template <class T>
  void to_rows(const std::vector<std::int64_t>& first_rows, const View<T*>& columns, const View<T*>& packed,
               int width = 1) const {
    all_to_all(m_context, {bytes_of(columns), in_columns(first_rows)},
               {bytes_of(packed), in_packed(first_rows)}, width * sizeof(T));
  }

  template <class T>
  void to_columns(const std::vector<std::int64_t>& first_rows, const View<T*>& packed,
                  const View<T*>& columns, int width = 1) const {
    all_to_all(m_context, {bytes_of(packed), in_packed(first_rows)},
               {bytes_of(columns), in_columns(first_rows)}, width * sizeof(T));
  }

  // These two go on to, or start from, rows that are not packed.

  template <class T>
  void to_plain_rows(const std::vector<std::int64_t>& first_rows, const View<T*>& columns,
                     const View<T*>& packed, T* rows, std::int64_t pitch, int width = 1) const {
    to_rows(first_rows, columns, packed, width);
    unpack(packed, rows, own_rows(first_rows), pitch, width);
  }

  template <class T>
  void from_plain_rows(const std::vector<std::int64_t>& first_rows, const T* rows, std::int64_t pitch,
                       const View<T*>& packed, const View<T*>& columns, int width = 1) const {
    pack(rows, own_rows(first_rows), pitch, packed, width);
    to_columns(first_rows, packed, columns, width);
  }

  /// Row-major rows are packed. They lie `pitch` elements apart. T is double, or a complex float or double.
  template <class T>
  void pack(const T* rows, std::int64_t count, std::int64_t pitch, const View<T*>& to, int width = 1) const;

  /// This undoes `pack`, and gives zeros to the columns that are nobody's.
  template <class T>
  void unpack(const View<T*>& from, T* rows, std::int64_t count, std::int64_t pitch, int width = 1) const;

 private:
  template <class T>
  static std::byte* bytes_of(const View<T*>& array) {
    return reinterpret_cast<std::byte*>(array.data());
  }

  static std::vector<std::int64_t> times(std::vector<std::int64_t> firsts, std::int64_t factor) {
    for (std::int64_t& first : firsts) first *= factor;
    return firsts;
  }
  std::vector<std::int64_t> in_columns(const std::vector<std::int64_t>& first_rows) const {
    return times(first_rows, own_columns());
  }
  std::vector<std::int64_t> in_packed(const std::vector<std::int64_t>& first_rows) const {
    return times(m_first_columns, own_rows(first_rows));
  }
  std::int64_t own_rows(const std::vector<std::int64_t>& first_rows) const {
    return first_rows[m_context.communicator.rank + 1] - first_rows[m_context.communicator.rank];
  }

  Context m_context;
  std::vector<std::int64_t> m_first_columns;
  View<Column*> m_columns;
};

}  // namespace miniapp
