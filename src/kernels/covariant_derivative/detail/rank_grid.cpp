#include "kernels/covariant_derivative/detail/rank_grid.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/require.hpp"

namespace miniapp::gauge {

namespace {

/// A domain's extent along each axis is a multiple of this. Every row along x must hold as many even sites as
/// odd ones.
constexpr Coordinates grain{2, 1, 1, 1};

/// The cost is the sites of the largest domain, with those of its cut faces counted a little more. Faces
/// across the slower axes are the cheaper to pack.
double cost_of(const Coordinates& extents, const Coordinates& domains) {
  constexpr std::array face_weight{0.6, 0.52, 0.51, 0.5};
  double sites = 1, faces = 0;
  for (int axis = 0; axis < 4; ++axis) {
    const int length = grain[axis] * divide_up(extents[axis] / grain[axis], domains[axis]);
    sites *= length;
    if (domains[axis] > 1) faces += face_weight[axis] / length;
  }
  return sites * (1 + faces);
}

}  // namespace

RankGrid::RankGrid(const GaugeLattice& lattice, int ranks) : m_extents(lattice.extents) {
  for (int axis = 0; axis < 4; ++axis) {
    require(m_extents[axis] > 0 && m_extents[axis] % 2 == 0, "the extent along ", "xyzt"[axis], " is ",
            m_extents[axis], ", but even-odd storage needs positive, even extents");
  }
  const auto most = [&](int axis, int taken) {
    return std::min(m_extents[axis] / grain[axis], ranks / taken);
  };
  for (int x = 1; x <= most(0, 1); ++x) {
    for (int y = 1; y <= most(1, x); ++y) {
      for (int z = 1; z <= most(2, x * y); ++z) {
        const Coordinates domains{x, y, z, most(3, x * y * z)};
        if (cost_of(m_extents, domains) < cost_of(m_extents, m_domains)) m_domains = domains;
      }
    }
  }
}

Coordinates RankGrid::place_of(int rank) const {
  Coordinates place{};
  for (int axis = 0; axis < 3; ++axis) {
    place[axis] = rank % m_domains[axis];
    rank /= m_domains[axis];
  }
  place[3] = rank;
  return place;
}

Domain RankGrid::domain(int rank) const {
  const Coordinates place = place_of(rank);
  Domain domain;
  if (place[3] >= m_domains[3]) return domain;
  for (int axis = 0; axis < 4; ++axis) {
    const auto start = [&](std::int64_t part) {
      return grain[axis] * static_cast<int>(m_extents[axis] / grain[axis] * part / m_domains[axis]);
    };
    domain.origin[axis] = start(place[axis]);
    domain.extents[axis] = start(place[axis] + 1) - start(place[axis]);
  }
  return domain;
}

int RankGrid::neighbour(int rank, int axis, int step) const {
  Coordinates place = place_of(rank);
  place[axis] = wrap(place[axis] + step, m_domains[axis]);
  return place[0] + m_domains[0] * (place[1] + m_domains[1] * (place[2] + m_domains[2] * place[3]));
}

}  // namespace miniapp::gauge

miniapp::Domain miniapp::domain_of(const GaugeLattice& lattice, int rank, int ranks) {
  return gauge::RankGrid(lattice, ranks).domain(rank);
}
