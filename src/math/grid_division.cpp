#include "math/grid_division.hpp"

#include <algorithm>
#include <numeric>

#include "core/host_loops.hpp"
#include "math/grid_blocks.hpp"
#include "math/pair_elements.hpp"

namespace miniapp {

namespace {

/// Cuts fall between the default tiles where they can, since a tile that overhangs a box costs as much as
/// any.
int grain(int axis) {
  constexpr GridShape cpu_tile{4, 8, 8}, gpu_tile{8, 8, 8};
  return (device_is_host() ? cpu_tile : gpu_tile)[axis];
}

struct Cut {
  int axis = 0;
  int planes = 0;  ///< The lower ranks get this many.
  double cost = INFINITY;
};

/// The overlap of two atoms' spheres lies within a ball about its middle.
struct Ball {
  Ball(const Structure& structure, const Neighbour& pair) {
    const auto cutoff = [&](int atom) { return structure.species[structure.atoms[atom].species].cutoff(); };
    const double a = cutoff(pair.from), b = cutoff(pair.to), d = norm(pair.displacement);
    const double share = d > 0 ? std::clamp((d * d + a * a - b * b) / (2 * d * d), 0.0, 1.0) : 0;
    middle = structure.atoms[pair.from].position + share * pair.displacement;
    radius = std::sqrt(
        std::max(0.0, std::min(a * a - std::pow(share * d, 2), b * b - std::pow((1 - share) * d, 2))));
  }

  Vector3 middle{};
  double radius = 0;
};

}  // namespace

/// The work at a grid point is sampled on a coarser grid.
class GridDivision::WorkMap {
 public:
  WorkMap(const Structure& structure, GridShape grid)
      : m_grid(grid), m_steps(grid_steps(structure.cell, grid)) {
    constexpr int points_per_sample = 4, most_samples = 64;
    for (int a = 0; a < 3; ++a)
      m_samples[a] =
          structure.atoms.empty() ? 1 : std::min(divide_up(grid[a], points_per_sample), most_samples);
    m_work.resize(point_count(m_samples));
    const Vector3 to_middle = combine(Vector3{0.5, 0.5, 0.5}, grid_steps(structure.cell, m_samples));
    for (const auto& [species, position] : structure.atoms) {
      const int orbitals = structure.species[species].orbitals();
      for_each_point_near(structure.cell, {m_samples}, position - to_middle,
                          structure.species[species].cutoff(),
                          [&](std::int64_t sample, const Vector3&) { m_work[sample] += orbitals; });
    }
    for (double& orbitals : m_work) orbitals = 1 + work_at_a_point(orbitals, orbitals);
  }

  /// The cut leaves the least work to any rank. A short axis must gain more, since a cut across it makes more
  /// surface. A box of one point goes whole to the upper ranks.
  Cut best_cut(const GridBox& box, int lower_ranks, int upper_ranks) const {
    constexpr double cost_of_surface = 0.04, cost_of_splitting_a_tile = 2;
    Vector3 lengths{};
    for (int a = 0; a < 3; ++a) lengths[a] = box.extents[a] * norm(m_steps[a]);
    Cut best;
    for (int axis = 0; axis < 3 && point_count(box.extents) > 0; ++axis) {
      const std::vector<double> before = profile(box, axis);
      const int planes = box.extents[axis], step = planes > grain(axis) ? grain(axis) : 1;
      const double all =
          before.back() + (round_up(planes, step) - planes) * (before.back() - before[planes - 1]);
      const double penalty = (step == 1 ? cost_of_splitting_a_tile : 1) *
                             (1 + cost_of_surface * std::ranges::max(lengths) / lengths[axis]);
      for (int cut = step; cut < planes; cut += step) {
        const double cost =
            penalty * std::max(before[cut] / lower_ranks, (all - before[cut]) / upper_ranks) / all;
        if (cost < best.cost) best = {axis, cut, cost};
      }
    }
    return best;
  }

 private:
  /// Element n is the work in the box's first n planes across the axis.
  std::vector<double> profile(const GridBox& box, int axis) const {
    const int u = (axis + 1) % 3, v = (axis + 2) % 3;
    const auto along_u = sample_of_each_point(box, u), along_v = sample_of_each_point(box, v);
    std::vector<double> before{0};
    GridShape at{};
    for (const auto& [sample, planes] : sample_of_each_point(box, axis)) {
      at[axis] = sample;
      double in_plane = 0;
      for (const auto& [i, rows] : along_u) {
        for (at[u] = i; const auto& [j, points] : along_v) {
          at[v] = j;
          in_plane += m_work[point_index(m_samples, at[0], at[1], at[2])] * rows * points;
        }
      }
      for (int plane = 0; plane < planes; ++plane) before.push_back(before.back() + in_plane);
    }
    return before;
  }

  /// The result pairs each sample along an axis with the number of the box's points that it stands for.
  std::vector<std::pair<int, int>> sample_of_each_point(const GridBox& box, int axis) const {
    std::vector<std::pair<int, int>> samples;
    for (std::int64_t point = box.first[axis]; point < box.first[axis] + box.extents[axis]; ++point) {
      const auto sample = static_cast<int>(point * m_samples[axis] / m_grid[axis]);
      if (samples.empty() || samples.back().first != sample) samples.emplace_back(sample, 0);
      ++samples.back().second;
    }
    return samples;
  }

  GridShape m_grid, m_samples{};
  Cell m_steps;
  std::vector<double> m_work;
};

GridDivision::GridDivision(const Structure& structure, GridShape grid, int ranks)
    : m_grid(grid), m_boxes(ranks, {{}, grid}), m_cut_axes(ranks) {
  if (ranks > 1) divide(WorkMap(structure, grid), {{}, grid}, 0, ranks);
}

// NOLINTNEXTLINE(misc-no-recursion): each level halves the ranks
void GridDivision::divide(const WorkMap& work, const GridBox& box, int first_rank, int end_rank) {
  m_boxes[first_rank] = box;
  if (end_rank - first_rank == 1) return;
  const int middle = std::midpoint(first_rank, end_rank);
  const auto [axis, planes, cost] = work.best_cut(box, middle - first_rank, end_rank - middle);
  GridBox low = box, high = box;
  low.extents[axis] = planes;
  high.first[axis] += planes;
  high.extents[axis] -= planes;
  m_cut_axes[middle] = axis;
  divide(work, low, first_rank, middle);
  divide(work, high, middle, end_rank);
}

int GridDivision::owner(const GridShape& point) const {
  int first = 0;
  for (auto end = static_cast<int>(m_boxes.size()); end - first > 1;) {
    const int middle = std::midpoint(first, end), axis = m_cut_axes[middle];
    (point[axis] < m_boxes[middle].first[axis] ? end : first) = middle;
  }
  return first;
}

HeldPairs::HeldPairs(const Structure& structure, const GridDivision& division, int rank, Sampling sampling) {
  const GridShape grid = division.grid();
  const GridBox box = division.boxes()[rank];
  const Cell steps = grid_steps(structure.cell, grid), dual_steps = dual(steps);
  const auto owner_of = [&](const Vector3& position) {
    const Vector3 place = project(dual_steps, position);
    GridShape point{};
    for (int a = 0; a < 3; ++a)
      point[a] = wrap(static_cast<int>(std::fmod(std::round(place[a]), grid[a])), grid[a]);
    return division.owner(point);
  };
  // An overlap's middle is this near to a point of its owner's box, so an owner holds all its blocks.
  constexpr double over_half = 0.501;
  const double slack = over_half * (norm(steps[0]) + norm(steps[1]) + norm(steps[2]));
  const bool whole = box.extents == grid;
  const auto reaches = [&](const Vector3& position, double radius) {
    if (whole || point_count(box.extents) == 0) return whole;
    const Vector3 centre = project(dual_steps, position);
    bool found = false;
    GridBlocks{grid, box.extents, box}.for_each_near(
        centre, reach_in_steps(dual_steps, radius + slack), [&](std::int64_t, const auto& spans) {
          found = found || may_reach(steps, spans, centre, radius + slack);
        });
    return found;
  };
  std::vector<bool> near;
  for (const auto& [species, position] : structure.atoms)
    near.push_back(reaches(position, structure.species[species].cutoff()));

  std::vector<std::vector<std::pair<int, std::int64_t>>> by_atom(near.size());
  const auto choose = [&](int atom, std::vector<Overlap>& overlaps) {
    std::vector<Overlap> held;
    std::int64_t name = std::int64_t{atom} << std::numeric_limits<int>::digits;
    Neighbour first_image{};
    for (const Overlap& overlap : overlaps) {
      if (overlap.first_of_block) {
        first_image = overlap.image;
        ++name;
      }
      if (!near[overlap.image.to] || (!held.empty() && by_atom[atom].back().second == name)) continue;
      if (const Ball ball(structure, overlap.image); !reaches(ball.middle, ball.radius)) continue;
      held.push_back(overlap);
      by_atom[atom].emplace_back(whole ? rank : owner_of(Ball(structure, first_image).middle), name);
    }
    overlaps = std::move(held);
  };
  layout = layout_of_pairs(structure, sampling, [&](int atom) -> bool { return near[atom]; }, choose);
  for (const auto& pairs : by_atom) {
    for (const auto& [owner, name] : pairs) {
      owners.push_back(owner);
      names.push_back(name);
    }
  }
}

}  // namespace miniapp
