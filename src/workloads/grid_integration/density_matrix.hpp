#pragma once

#include <map>

#include "core/arithmetic.hpp"
#include "harness/verify.hpp"
#include "io/input.hpp"
#include "miniapp/pair_layout.hpp"

namespace miniapp::workloads {

/// An element joins orbital i with the image of orbital j that lies R lattice vectors away. Both orbitals
/// belong to one replica of the cell, and (i, j, R) does not come after (j, i, -R), which is its equal.
struct MatrixElement {
  std::int64_t i, j;
  GridShape r;
};

/// The density matrix is the user's, or a seeded one. It has the period of one replica, so replication
/// repeats the density and the forces.
class DensityMatrix {
 public:
  DensityMatrix(const io::Group& group, std::int64_t orbitals, std::uint64_t seed, GridShape replicas);

  Sampling sampling() const { return m_sampling; }

  /// The orbitals and the lattice vector are those of the replicated system.
  MatrixElement in_one_replica(std::int64_t i, std::int64_t j, GridShape r) const;
  /// An element takes this number of each seeded stream.
  std::uint64_t index(const MatrixElement& element) const;
  double operator()(const MatrixElement& element) const;

  /// The loop calls visit(offset, element, multiplicity), as math's `for_each_element` does. The layout is of
  /// one replica, or of all. If `moves` is not empty, each atom was first moved by these lattice vectors.
  template <class Wanted, class Visit>
  void for_each(const PairLayout& layout, Range atoms, const Wanted& wanted, const Visit& visit,
                std::span<const GridShape> moves = {}) const {
    const bool replicated = layout.first_orbital.back() > m_orbitals;
    for (auto a = atoms.begin; a < atoms.end; ++a) {
      for (std::int64_t pair = layout.first_pair[a]; pair < layout.first_pair[a + 1]; ++pair) {
        if (!wanted(pair)) continue;
        const int b = layout.partner[pair];
        GridShape r = layout.lattice_vector[pair];
        const int multiplicity = a == b && r == GridShape{} ? 1 : 2;
        for (int axis = 0; axis < 3 && !moves.empty(); ++axis) r[axis] += moves[b][axis] - moves[a][axis];
        if (replicated) r = between_replicas(layout.first_orbital[a], layout.first_orbital[b], r);
        const std::int64_t first_i = layout.first_orbital[a] % m_orbitals,
                           first_j = layout.first_orbital[b] % m_orbitals;
        std::int64_t offset = layout.offset[pair];
        for (int i = 0; i < layout.orbitals(static_cast<int>(a)); ++i) {
          for (int j = 0; j < layout.orbitals(b); ++j)
            visit(offset++, ordered(first_i + i, first_j + j, r), multiplicity);
        }
      }
    }
  }
  static bool every_pair(std::int64_t /*pair*/) { return true; }

  std::vector<double> packed(const PairLayout& layout, std::span<const GridShape> moves = {}) const;
  /// No element in these rows of one replica is larger than the result.
  double largest_in_rows(Range rows) const;

 private:
  void read_given(const io::Group& group);
  double given(std::int64_t i, std::int64_t j, GridShape r) const;
  GridShape between_replicas(std::int64_t i, std::int64_t j, GridShape r) const;
  MatrixElement ordered(std::int64_t i, std::int64_t j, GridShape r) const;

  std::int64_t m_orbitals;
  Random m_random;
  GridShape m_replicas;
  Sampling m_sampling;
  std::vector<double> m_given;  ///< [lattice vector][i][j]
  std::map<GridShape, std::int64_t> m_given_vectors;
};

}  // namespace miniapp::workloads
