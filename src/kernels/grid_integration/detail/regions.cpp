#include "kernels/grid_integration/detail/regions.hpp"

#include <algorithm>
#include <utility>

namespace miniapp::grid {

namespace {

/// A region has no more rows than this, unless its first tile does.
constexpr int most_rows = 4096;

/// An atom has rows for each of its cells that reaches a region.
class RegionRows {
 public:
  explicit RegionRows(const PairLayout& layout) : m_layout(layout), m_images(layout.first_pair.size()) {}

  int count() const { return m_count; }

  /// The result is the image's first row, or -1.
  int find(int atom, GridShape cell) const {
    const auto found = std::ranges::find(m_images[atom], cell, &Image::cell);
    return found == m_images[atom].end() ? -1 : found->row;
  }

  int find_or_add(int atom, GridShape cell) {
    if (const int row = find(atom, cell); row >= 0) return row;
    if (m_images[atom].empty()) m_atoms.push_back(atom);
    m_images[atom].push_back({cell, m_count});
    return std::exchange(m_count, m_count + m_layout.orbitals(atom));
  }

  /// `finish` appends the region's blocks, and starts the next region.
  void finish(std::vector<PlacedBlock>& blocks) {
    const auto narrow = [](int n) { return static_cast<std::uint16_t>(n); };
    for (const int i : m_atoms) {
      for (const auto& [cell, row] : m_images[i]) {
        for (std::int64_t pair = m_layout.first_pair[i]; pair < m_layout.first_pair[i + 1]; ++pair) {
          const int j = m_layout.partner[pair];
          const GridShape r = m_layout.lattice_vector[pair];
          const int column = find(j, {cell[0] + r[0], cell[1] + r[1], cell[2] + r[2]});
          if (column < 0) continue;
          blocks.push_back({m_layout.offset[pair], narrow(row), narrow(column), narrow(m_layout.orbitals(i)),
                            narrow(m_layout.orbitals(j))});
        }
      }
    }
    for (const int atom : std::exchange(m_atoms, {})) m_images[atom].clear();
    m_count = 0;
  }

 private:
  struct Image {
    GridShape cell;
    int row;
  };

  const PairLayout& m_layout;
  std::vector<std::vector<Image>> m_images;  ///< per atom
  std::vector<int> m_atoms;
  int m_count = 0;
};

}  // namespace

Regions::Regions(const Tiling& tiling, const PairLayout& layout) : list(1), atom_rows(tiling.atoms.size()) {
  RegionRows rows(layout);
  const auto end_region = [&](int next_tile) {
    list.back().rows = rows.count();
    rows.finish(blocks);
    list.push_back({next_tile, 0, std::ssize(blocks)});
  };
  const int tiles = static_cast<int>(tiling.tiles.size()) - 1;
  for (int t = 0; t < tiles; ++t) {
    const std::int64_t first = tiling.tiles[t].first_atom, end = tiling.tiles[t + 1].first_atom;
    int added = 0;
    for (std::int64_t v = first; v < end; ++v)
      added += rows.find(tiling.atoms[v].atom, tiling.cells[v]) < 0 ? tiling.atoms[v].orbitals : 0;
    if (rows.count() > 0 && added > 0 && rows.count() + added > most_rows) end_region(t);
    for (std::int64_t v = first; v < end; ++v)
      atom_rows[v] = static_cast<std::uint16_t>(rows.find_or_add(tiling.atoms[v].atom, tiling.cells[v]));
  }
  end_region(tiles);
}

}  // namespace miniapp::grid
