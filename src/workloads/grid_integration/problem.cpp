#include "workloads/grid_integration/problem.hpp"

#include <algorithm>
#include <numeric>

#include "core/host_loops.hpp"
#include "math/lattice.hpp"
#include "math/pair_elements.hpp"

namespace miniapp::workloads {

namespace {

constexpr std::int64_t atoms_at_a_time = 16;

}  // namespace

GridProblem::GridProblem(const ElectronicInput& input, const dft::System& system, Part part,
                         const DensityMatrix& matrix, std::uint64_t seed)
    : m_input(input),
      m_system(system),
      m_part(std::move(part)),
      m_matrix(matrix),
      m_seed(seed),
      m_window(input.window_for(m_part.box)),
      m_direct(m_system.structure, matrix.sampling()) {}

std::vector<double> GridProblem::packed_matrix() const {
  std::vector<double> packed = m_matrix.packed(m_part.layout);
  const std::vector<std::int64_t>& offsets = m_part.layout.offset;
  for (std::int64_t pair = 0; pair + 1 < std::ssize(offsets); ++pair) {
    if (!m_part.owns(pair))
      std::fill(packed.begin() + offsets[pair], packed.begin() + offsets[pair + 1], std::nan(""));
  }
  return packed;
}

double GridProblem::point_weight() const {
  return volume(m_system.structure.cell) / static_cast<double>(point_count(m_window.grid));
}

double GridProblem::integral(Numbers field) const {
  return point_weight() *
         total_of_ranks(m_part.ranks, static_cast<double>(std::accumulate(field.begin(), field.end(), 0.0L)));
}

std::pair<double, double> GridProblem::integral(Numbers a, Numbers b) const {
  std::array sums{inner_product(a, b), 0.0};
  for (std::size_t i = 0; i < a.size(); ++i) sums[1] += std::abs(a[i] * b[i]);
  add_up_ranks(m_part.ranks, sums);
  return {point_weight() * sums[0], point_weight() * sums[1]};
}

double GridProblem::trace(Numbers density_matrix, Numbers matrix) const {
  const auto part = [&](Range atoms) {
    long double sum = 0;
    for_each_element(m_part.layout, atoms, m_part.owns,
                     [&](std::int64_t offset, std::int64_t, std::int64_t, int times) {
                       sum += times * density_matrix[offset] * matrix[offset];
                     });
    return sum;
  };
  return total_of_ranks(m_part.ranks, static_cast<double>(reduce_ranges(atom_count(m_part.layout), 0.0L, part,
                                                                        std::plus(), atoms_at_a_time)));
}

std::vector<double> GridProblem::matrix_projections(Numbers matrix) const {
  const auto replicas = static_cast<double>(point_count(m_input.replicas()));
  const auto part = [&](Range atoms) {
    Projections projections(m_seed);
    m_matrix.for_each(m_part.layout, atoms, m_part.owns,
                      [&](std::int64_t offset, const MatrixElement& element, int times) {
                        projections.add(m_matrix.index(element), times * matrix[offset] / replicas);
                      });
    return projections.sums();
  };
  const auto add = [](std::vector<double> a, const std::vector<double>& b) {
    std::ranges::transform(a, b, a.begin(), std::plus());
    return a;
  };
  std::vector<double> sums = reduce_ranges(atom_count(m_part.layout), std::vector<double>(projection_count),
                                           part, add, atoms_at_a_time);
  add_up_ranks(m_part.ranks, sums);
  return sums;
}

std::vector<double> GridProblem::field_projections(Numbers field) const {
  Projections projections(m_seed);
  for (std::int64_t n = 0; n < m_window.size(); ++n) projections.add(m_window.in_grid(n), field[n]);
  std::vector<double> sums = projections.sums();
  add_up_ranks(m_part.ranks, sums);
  return sums;
}

GridProblem::Sample GridProblem::sample_matrix(const std::vector<double>& potential) const {
  constexpr int sample_size = 4;
  const Structure& structure = m_system.structure;
  const PairLayout& layout = m_part.layout;
  const auto v = [&](std::int64_t index) {
    const GridShape at = point_at(m_part.box.extents, index), one = m_window.box.extents;
    return potential[point_index(one, at[0] % one[0], at[1] % one[1], at[2] % one[2])];
  };
  const NeighbourSearch search = overlap_search(structure);
  Sample sample;
  for (int n = 0; n < sample_size; ++n) {
    const Random random = Random{m_seed}.stream(sample_stream).stream(n);
    const auto a = static_cast<int>(random.below(std::ssize(structure.atoms), 0));
    const auto i = static_cast<int>(random.below(layout.orbitals(a), 1));
    // The first element is on the diagonal, where the largest ones lie.
    std::vector<Overlap> blocks = overlaps_of(a, structure, search, layout.sampling);
    std::erase_if(blocks, [](const Overlap& overlap) { return !overlap.first_of_block; });
    const Overlap& chosen = blocks[n == 0 ? 0 : random.below(std::ssize(blocks), 2)];
    const int b = chosen.image.to;
    const int j = n == 0 ? i : static_cast<int>(random.below(layout.orbitals(b), 3));
    const std::int64_t block = layout.find_image(a, b, chosen.lattice_vector);
    const bool owned =
        block >= 0 && m_part.owns(std::ranges::lower_bound(layout.offset, block) - layout.offset.begin());
    sample.indices.push_back(owned ? block + std::int64_t{i} * layout.orbitals(b) + j : -1);
    sample.values.push_back(
        m_direct.potential_element(a, i, b, j, chosen.lattice_vector, {m_system.grid, m_part.box}, v));
  }
  add_up_ranks(m_part.ranks, sample.values);
  return sample;
}

GridProblem::Sample GridProblem::sample_density(bool kinetic) const {
  constexpr int sample_size = 32;
  const Random random = Random{m_seed}.stream(sample_stream);
  const GridShape& grid = m_system.grid;
  const Cell steps = grid_steps(m_system.structure.cell, grid);
  const GridPoints own{grid, m_part.box};
  Sample sample;
  for (int n = 0; n < sample_size; ++n) {
    GridShape point = point_at(grid, random.below(point_count(grid), n));
    if (n % 2 == 0) {  // Every other point lies beside an atom, in case most of the cell is empty.
      const Atom& atom = m_system.structure.atoms[random.below(std::ssize(m_system.structure.atoms), n)];
      const Vector3 place = project(dual(steps), atom.position);
      for (int a = 0; a < 3; ++a)
        point[a] = wrap(static_cast<int>(std::fmod(place[a], grid[a])) + 1, grid[a]);
    }
    sample.indices.push_back(own.find(point));
  }
  sample.values.resize(sample_size);
  const auto d = [&](std::int64_t i, std::int64_t j, GridShape r) {
    return m_matrix(m_matrix.in_one_replica(i, j, r));
  };
  const auto evaluate = [&](Range some) {
    for (auto n = some.begin; n < some.end; ++n) {
      if (sample.indices[n] < 0) continue;
      const Vector3 r = combine(point_at(grid, own.in_grid(sample.indices[n])), steps);
      sample.values[n] = kinetic ? m_direct.kinetic_density(d, r) : m_direct.density(d, r);
    }
  };
  for_ranges(sample_size, evaluate, 1);
  add_up_ranks(m_part.ranks, sample.values);
  return sample;
}

}  // namespace miniapp::workloads
