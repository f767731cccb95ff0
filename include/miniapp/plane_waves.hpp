#pragma once

#include <vector>

#include "miniapp/geometry.hpp"

namespace miniapp {

/// A basis holds the plane waves exp(i (G + k) . r) with |G + k|^2 / 2 <= cutoff, and the grid on which they
/// meet a potential.
///
/// The grid must hold a sphere of twice the radius, so that products do not alias. If it is smaller, the
/// constructor throws InputError with the size needed.
class PlaneWaves {
 public:
  using Miller = std::array<int, 3>;

  /// A stick is the waves with two Miller indices in common, whose first runs from `first` to `last`.
  struct Stick {
    int g1, g2, first, last;
  };
  /// Ranks may divide the waves. Stick n of the whole sphere then belongs to rank n % ranks.
  struct Share {
    int rank, ranks;
  };

  /// This basis is for complex bands. `cutoff` is in Hartree, and `k` in reciprocal lattice vectors.
  PlaneWaves(const Cell& cell, GridShape grid, double cutoff, Vector3 k = {});

  /// This basis is for real bands at the Gamma point, where phi(-G) = conj phi(G). Of each pair +-G it keeps
  /// the one whose last non-zero Miller index is positive.
  static PlaneWaves gamma(const Cell& cell, GridShape grid, double cutoff);

  // These two bases have only one rank's waves, of which there may be none.
  PlaneWaves(const Cell& cell, GridShape grid, double cutoff, Vector3 k, Share share);
  static PlaneWaves gamma(const Cell& cell, GridShape grid, double cutoff, Share share);

  const Cell& cell() const { return m_cell; }
  const GridShape& grid() const { return m_grid; }
  bool real() const { return m_real; }
  int size() const { return static_cast<int>(m_miller.size()); }

  /// The list holds each wave's G in reciprocal lattice vectors, in ascending order. This is the order of a
  /// band's coefficients.
  const std::vector<Miller>& miller() const { return m_miller; }
  /// The result is G + k, in inverse bohr.
  Vector3 wave_vector(const Miller& g) const;

  const Share& share() const { return m_share; }
  /// The list covers the whole sphere, in ascending order.
  const std::vector<Stick>& sticks() const { return m_sticks; }

 private:
  PlaneWaves(const Cell& cell, GridShape grid, double cutoff, Vector3 k, Share share, bool real);

  Cell m_cell;
  Cell m_reciprocal{};
  GridShape m_grid;
  Vector3 m_k;
  bool m_real;
  Share m_share;
  std::vector<Stick> m_sticks;
  std::vector<Miller> m_miller;
};

}  // namespace miniapp
