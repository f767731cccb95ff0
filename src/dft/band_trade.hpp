#pragma once

#include "comm/transpose.hpp"
#include "dft/real_bands.hpp"
#include "dft/slab.hpp"
#include "miniapp/band_groups.hpp"

namespace miniapp::dft {

/// As in SIRIUS, each rank keeps a few waves of all the bands, which suits the dense algebra. The local
/// Hamiltonian wants each band within one group. A trade moves bands and fields to the groups and back.
class BandTrade {
 public:
  /// A group's member has `waves` waves. At most `bands` bands are traded at a time.
  BandTrade(const Context& context, const BandGroups& groups, GridShape grid, int waves, int bands)
      : m_across(among(groups.across, context)),
        // In this order, the slabs of a member of each group make up that member's planes.
        m_slab{among(split(context.communicator, 0,
                           groups.within.rank * groups.across.size + groups.across.rank),
                     context),
               grid},
        m_waves(waves),
        m_transpose(m_across, waves) {
    if (alone()) return;
    const std::int64_t size = std::int64_t{divide_up(bands, groups.across.size)} * waves;
    for (auto* array : {&m_packed, &m_in, &m_out})
      *array = allocate<Complex*>(context.space, "miniapp::dft::traded_bands", size);
    const auto all_slabs = first_of_shares(m_slab.context.communicator, grid[0]);
    const auto first = all_slabs.begin() + std::int64_t{groups.within.rank} * groups.across.size;
    std::transform(first, first + groups.across.size + 1, std::back_inserter(m_first_points),
                   [&](std::int64_t plane) { return (plane - *first) * m_slab.plane_points(); });
    m_field = allocate<double*>(context.space, "miniapp::dft::planes_of_member", m_first_points.back());
  }

  const Slab& slab() const { return m_slab; }
  /// With one group there is nothing to trade, and a call may have any number of bands.
  bool alone() const { return m_across.communicator.size == 1; }
  /// The rank keeps these of its member's waves.
  Range kept_waves() const { return m_across.communicator.share(m_waves); }
  /// The group gets these of the bands.
  Range rows_of_group(std::int64_t bands) const { return m_across.communicator.share(bands); }

  View<Complex**> to_group(const Matrix& bands) const {
    if (alone()) return as_complex(bands);
    const std::int64_t rows = rows_of_group(bands.extent_int(0)).size();
    m_transpose.to_plain_rows(first_rows(bands), flat(as_complex(bands)), m_packed, m_in.data(), m_waves);
    return View<Complex**>(m_in.data(), rows, m_waves);
  }

  /// `write` fills the group's rows, and they go to `bands`.
  template <class Write>
  void from_group(const Matrix& bands, const Write& write) const {
    if (alone()) return write(as_complex(bands));
    const std::int64_t rows = rows_of_group(bands.extent_int(0)).size();
    write(View<Complex**>(m_out.data(), rows, m_waves));
    m_transpose.from_plain_rows(first_rows(bands), m_out.data(), m_waves, m_packed, flat(as_complex(bands)));
  }

  /// The result covers the member's planes, and is valid until the next call for a field.
  Field to_group(const Field& field) const {
    if (alone()) return field;
    Kokkos::deep_copy(m_across.space, own_slab(), field);
    allgather_rows(m_across, m_field, m_first_points);
    return m_field;
  }

  /// `write` fills the member's planes, and `field` receives their sum over the groups.
  template <class Write>
  void sum_of_groups(const Field& field, const Write& write) const {
    if (alone()) return write(field);
    write(m_field);
    sum_over_ranks(m_across, m_field);
    Kokkos::deep_copy(m_across.space, field, own_slab());
  }

 private:
  std::vector<std::int64_t> first_rows(const Matrix& bands) const {
    return first_of_shares(m_across.communicator, bands.extent_int(0));
  }
  Field own_slab() const {
    return Field(m_field.data() + m_first_points[m_across.communicator.rank], m_slab.points());
  }

  Context m_across;
  Slab m_slab;
  int m_waves;
  Transpose m_transpose;
  View<Complex*> m_packed, m_in, m_out;
  std::vector<std::int64_t> m_first_points;  ///< Each group's slab starts here in the member's planes.
  Field m_field;
};

}  // namespace miniapp::dft
