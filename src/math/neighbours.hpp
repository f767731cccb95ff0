#pragma once

#include <functional>

#include "miniapp/structure.hpp"

namespace miniapp {

/// An atom, and one periodic image of an atom.
struct Neighbour {
  int from, to;
  Vector3 displacement;
};

/// Finds the periodic images near each atom through a cell list, in time that grows linearly with the atoms.
class NeighbourSearch {
 public:
  /// Gives the distance within which atoms of two species are neighbours.
  using Reach = std::function<double(int first_species, int second_species)>;

  /// The search keeps a reference to the structure.
  NeighbourSearch(const Structure& structure, const Reach& reach);

  /// Lists an atom's neighbours from atom `first` on, in order of atom. An atom is its own neighbour, at a
  /// displacement of exactly zero. Threads may call this side by side.
  std::vector<Neighbour> around(int atom, int first = 0) const;

 private:
  const Structure& m_structure;
  std::vector<std::vector<double>> m_reaches;  ///< [species][species]; zero towards a species with no atoms
  GridShape m_bins{};
  Cell m_steps{};                           ///< the edges of a bin
  std::vector<std::vector<int>> m_members;  ///< the atoms of each bin
  std::vector<Vector3> m_corners;           ///< each atom's bin, counted along the three axes
  std::vector<Vector3> m_within_bin;        ///< each atom's place in its bin, from 0 to 1
};

/// A thread takes at least this many atoms at a time through a search.
constexpr int atoms_per_search_task = 64;

/// Lists the neighbours of every atom in turn, so each pair appears in both orders.
std::vector<Neighbour> find_neighbours(const Structure& structure, const NeighbourSearch::Reach& reach);

}  // namespace miniapp
