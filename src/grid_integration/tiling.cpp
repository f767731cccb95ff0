#include "grid_integration/tiling.hpp"

#include <algorithm>
#include <numeric>

#include "grid_integration/boxes.hpp"

namespace miniapp::grid {

namespace {

/// False only if no point of a box is within `radius` of `centre`. Exact in rectangular cells.
bool may_reach(const Cell& steps, const std::array<Boxes::Span, 3>& spans, const Vector3& centre,
               double radius) {
  Vector3 to_nearest{};
  for (int a = 0; a < 3; ++a) to_nearest[a] = std::clamp(centre[a], spans[a].low, spans[a].high) - centre[a];
  const Vector3 direction = combine(to_nearest, steps);
  if (dot(direction, direction) < radius * radius) return true;

  double gap = 0;  // along that direction, to the box's nearest corner
  for (int a = 0; a < 3; ++a) {
    const double along = dot(direction, steps[a]);
    gap += along * ((along > 0 ? spans[a].low : spans[a].high) - centre[a]);
  }
  return gap < radius * norm(direction);
}

/// Calls visit(tile, atom, displacement) for each image that reaches each owned tile, atom by atom.
template <class Visit>
void for_each_image(const Structure& structure, const Boxes& boxes, Range owned, const Visit& visit) {
  const Cell steps = grid_steps(structure.cell, boxes.grid);
  const Cell dual_steps = dual(steps);
  for (int atom = 0; atom < std::ssize(structure.atoms); ++atom) {
    const double cutoff = structure.species[structure.atoms[atom].species].cutoff();
    const Vector3 centre = project(dual_steps, structure.atoms[atom].position);
    boxes.for_each_near(
        centre, reach_in_steps(dual_steps, cutoff), [&](std::int64_t tile, const auto& spans) {
          if (tile < owned.begin || tile >= owned.end || !may_reach(steps, spans, centre, cutoff)) return;
          visit(tile - owned.begin, atom,
                combine(Vector3{spans[0].low, spans[1].low, spans[2].low} - centre, steps));
        });
  }
}

}  // namespace

Tiling::Tiling(const Structure& structure, GridShape grid, GridShape shape, Range owned, bool fold) {
  const Boxes boxes{grid, shape};
  std::vector<std::int64_t> first(owned.size() + 1);
  for_each_image(structure, boxes, owned, [&](std::int64_t tile, int, const Vector3&) { ++first[tile + 1]; });
  std::partial_sum(first.begin(), first.end(), first.begin());

  images.resize(first.back());
  std::vector<int> atoms(first.back());
  auto next = first;
  for_each_image(structure, boxes, owned, [&](std::int64_t tile, int atom, const Vector3& displacement) {
    atoms[next[tile]] = atom;
    images[next[tile]++] = displacement;
  });

  Tile tile{};
  for (std::int64_t t = 0; t < owned.size(); ++t) {
    if (first[t] == first[t + 1]) continue;
    const auto place = point_at(boxes.counts(), owned.begin + t);
    for (int a = 0; a < 3; ++a) tile.corner[a] = place[a] * shape[a];
    for (std::int64_t image = first[t]; image < first[t + 1]; ++image) {
      const int atom = atoms[image];
      if (fold && tile.visitors > 0 && visitors.back().atom == atom) {
        ++visitors.back().images;
        continue;
      }
      const int species = structure.atoms[atom].species;
      const int orbitals = structure.species[species].orbitals();
      visitors.push_back({static_cast<int>(tiles.size()), atom, species, tile.rows, orbitals, 1, image});
      ++tile.visitors;
      tile.rows += orbitals;
    }
    tiles.push_back(tile);
    tile.first_visitor += tile.visitors;
    tile.first_row += tile.rows;
    tile.first_pair += std::int64_t{tile.visitors} * (tile.visitors + 1) / 2;
    tile.first_dense += std::int64_t{tile.rows} * round_up(tile.rows, dense_padding);
    tile.visitors = tile.rows = 0;
  }
  tiles.push_back(tile);
}

}  // namespace miniapp::grid
