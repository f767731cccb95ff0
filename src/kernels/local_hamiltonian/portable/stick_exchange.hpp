#pragma once

#include "comm/transpose.hpp"
#include "kernels/local_hamiltonian/portable/stick_map.hpp"

namespace miniapp::local {

/// Between the transforms along axis 0 and those of the planes, the ranks of a band group trade all the
/// planes of their own sticks for all the sticks of their own planes. A rank that is alone has nothing to
/// move.
template <class Real>
class StickExchange {
 public:
  using Array = View<Kokkos::complex<Real>*>;

  /// Both arrays are [row][stick][width]. Rank r's planes are the rows from first_rows[r] on.
  StickExchange(const Context& context, const StickMap& map, std::vector<std::int64_t> first_rows, int width,
                const Array& sticks)
      : m_first_rows(std::move(first_rows)),
        m_rows(m_first_rows[context.communicator.rank + 1] - m_first_rows[context.communicator.rank]),
        m_pitch(map.sticks),
        m_width(width),
        m_sticks(sticks),
        m_planes(sticks) {
    static_assert(StickMap::nobody == Transpose::nobody);
    if (context.communicator.size == 1) return;
    m_transpose.emplace(context, map.owners);
    const auto array = [&](const char* name, std::int64_t columns) {
      return allocate<Kokkos::complex<Real>*>(context.space, name, m_rows * columns * width);
    };
    m_packed = array("miniapp::local_hamiltonian::packed_sticks", m_transpose->packed_columns());
    m_planes = array("miniapp::local_hamiltonian::sticks_of_planes", m_pitch);
  }

  const Array& sticks() const { return m_sticks; }
  const Array& planes() const { return m_planes; }

  void to_planes() const {
    if (m_transpose)
      m_transpose->to_plain_rows(m_first_rows, m_sticks, m_packed, m_planes.data(), m_pitch, m_width);
  }

  void to_sticks() const {
    if (m_transpose)
      m_transpose->from_plain_rows(m_first_rows, m_planes.data(), m_pitch, m_packed, m_sticks, m_width);
  }

 private:
  std::vector<std::int64_t> m_first_rows;
  std::int64_t m_rows, m_pitch;
  int m_width;
  std::optional<Transpose> m_transpose;
  Array m_sticks, m_packed, m_planes;
};

}  // namespace miniapp::local
