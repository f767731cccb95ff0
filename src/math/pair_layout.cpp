#include "miniapp/pair_layout.hpp"

#include <algorithm>

#include "core/host_loops.hpp"
#include "math/grid_blocks.hpp"
#include "math/structure.hpp"

namespace miniapp {

PairLayout::PairLayout(const Structure& structure) : first_pair{0}, offset{0} {
  validate(structure);
  first_orbital = first_orbitals(structure);
  const auto& atoms = structure.atoms;
  const auto cutoff = [&](int atom) { return structure.species[atoms[atom].species].cutoff(); };
  const auto count = static_cast<int>(atoms.size());
  double longest = 0;
  for (int i = 0; i < count; ++i) longest = std::max(longest, cutoff(i));

  // Sort the atoms into bins about a cutoff thick, with not many more bins than atoms.
  const Cell inverse = dual(structure.cell);
  const double thickness = std::max(longest, std::cbrt(volume(structure.cell) / std::max(count, 1)));
  GridShape bins{};
  for (int a = 0; a < 3; ++a)
    bins[a] = static_cast<int>(std::clamp(1 / (norm(inverse[a]) * thickness), 1.0, 1024.0));
  const Cell steps = grid_steps(structure.cell, bins);
  const Cell dual_steps = dual(steps);

  std::vector<std::vector<int>> members(point_count(bins));
  std::vector<Vector3> within_bin(count);
  for (int i = 0; i < count; ++i) {
    const Vector3 place = project(dual_steps, atoms[i].position);
    GridShape bin{};
    for (int a = 0; a < 3; ++a) {
      within_bin[i][a] = place[a] - std::floor(place[a]);
      bin[a] = wrap(static_cast<int>(std::floor(place[a])), bins[a]);
    }
    members[point_index(bins, bin[0], bin[1], bin[2])].push_back(i);
  }

  const grid::Boxes boxes{bins, {1, 1, 1}};
  const Vector3 half{0.5, 0.5, 0.5};  // a bin stretches from its corner to the next
  const auto partners_of = [&](int i) {
    const Vector3 place = project(dual_steps, atoms[i].position);
    std::vector<int> found;
    boxes.for_each_near(
        place - half, grid::reach_in_steps(dual_steps, cutoff(i) + longest) + half,
        [&](std::int64_t bin, const auto& spans) {
          const Vector3 corner = Vector3{spans[0].low, spans[1].low, spans[2].low} - place;
          for (const int j : members[bin]) {
            if (j >= i && norm(combine(corner + within_bin[j], steps)) < cutoff(i) + cutoff(j))
              found.push_back(j);
          }
        });
    std::ranges::sort(found);
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
  };
  std::vector<std::vector<int>> partners(count);
  for_ranges(
      count,
      [&](Range some) {
        for (auto i = static_cast<int>(some.begin); i < some.end; ++i) partners[i] = partners_of(i);
      },
      64);

  for (int i = 0; i < count; ++i) {
    for (const int j : partners[i]) {
      partner.push_back(j);
      offset.push_back(offset.back() + std::int64_t{orbitals(i)} * orbitals(j));
    }
    first_pair.push_back(std::ssize(partner));
  }
}

std::int64_t PairLayout::find(int i, int j) const {
  const auto end = partner.begin() + first_pair[i + 1];
  const auto found = std::lower_bound(partner.begin() + first_pair[i], end, j);
  return found != end && *found == j ? offset[found - partner.begin()] : -1;
}

}  // namespace miniapp
