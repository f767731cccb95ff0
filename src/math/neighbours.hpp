#pragma once

#include <functional>

#include "miniapp/structure.hpp"

namespace miniapp {

/// A pair joins an atom to one periodic image of an atom.
struct Neighbour {
  int from, to;
  Vector3 displacement;
};

/// The search finds the periodic images near each atom through a cell list, in time that grows linearly with
/// the atoms.
class NeighbourSearch {
 public:
  /// The reach is the distance within which atoms of two species are neighbours.
  using Reach = std::function<double(int first_species, int second_species)>;

  /// The search keeps a reference to the structure.
  NeighbourSearch(const Structure& structure, const Reach& reach);

  /// `around` lists an atom's neighbours from atom `first` on, in order of atom and then of lattice vector.
  /// An atom is its own neighbour, at a displacement of exactly zero. Threads may call this side by side.
  std::vector<Neighbour> around(int atom, int first = 0) const;

 private:
  const Structure& m_structure;
  /// The layout is [species][species]. The reach is zero towards a species with no atoms.
  std::vector<std::vector<double>> m_reaches;
  GridShape m_bins{};
  Cell m_steps{};                           ///< The rows are the edges of a bin.
  std::vector<std::vector<int>> m_members;  ///< Each bin lists its atoms.
  std::vector<Vector3> m_corners;           ///< Each atom's bin is counted along the three axes.
  std::vector<Vector3> m_within_bin;        ///< Each atom's place in its bin runs from 0 to 1.
};

/// A thread takes at least this many atoms at a time through a search.
constexpr int atoms_per_search_task = 64;

/// The result lists the neighbours of every atom in turn, so each pair appears in both orders.
std::vector<Neighbour> find_neighbours(const Structure& structure, const NeighbourSearch::Reach& reach);
/// This form lists those of the atoms that are wanted(atom).
std::vector<Neighbour> find_neighbours(const Structure& structure, const NeighbourSearch::Reach& reach,
                                       const std::function<bool(int)>& wanted);

}  // namespace miniapp
