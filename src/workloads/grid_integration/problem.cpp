#include "workloads/grid_integration/problem.hpp"

#include <algorithm>
#include <numeric>

#include "core/host_loops.hpp"
#include "math/lattice.hpp"
#include "math/pair_elements.hpp"

namespace miniapp::workloads {

namespace {

constexpr std::int64_t atoms_at_a_time = 16;
/// A seeded density matrix is this diagonal, plus noise of this amplitude.
constexpr double diagonal = 0.35, noise_amplitude = 0.02;

}  // namespace

DensityMatrix::DensityMatrix(const io::Group& group, std::int64_t orbitals, std::uint64_t seed)
    : m_orbitals(orbitals), m_random(Random{seed}.stream(density_matrix_stream)) {
  if (!group.has("density_matrix")) return;
  m_given = group.array("density_matrix", {orbitals, orbitals}).values;
  constexpr double symmetry_tolerance = 1e-6;
  const double allowed = symmetry_tolerance * largest_magnitude(m_given);
  for (std::int64_t i = 0; i < orbitals; ++i) {
    for (std::int64_t j = 0; j < i; ++j) {
      group.require(std::abs(m_given[i * orbitals + j] - m_given[j * orbitals + i]) <= allowed,
                    "density_matrix", "is not symmetric in row ", i, ", column ", j);
    }
  }
}

std::int64_t DensityMatrix::pair_index(std::int64_t i, std::int64_t j) const {
  return std::min(i % m_orbitals, j % m_orbitals) * m_orbitals + std::max(i % m_orbitals, j % m_orbitals);
}

double DensityMatrix::operator()(std::int64_t i, std::int64_t j) const {
  if (!m_given.empty()) return m_given[pair_index(i, j)];
  return (i % m_orbitals == j % m_orbitals ? diagonal : 0) +
         noise_amplitude * m_random.uniform(pair_index(i, j));
}

std::vector<double> DensityMatrix::packed(const PairLayout& layout) const {
  auto elements = large_vector<double>(layout.size());
  const auto fill = [&](Range atoms) {
    for_each_element(layout, atoms, [&](std::int64_t offset, std::int64_t i, std::int64_t j, int) {
      elements[offset] = (*this)(i, j);
    });
  };
  for_ranges(atom_count(layout), fill, atoms_at_a_time);
  return elements;
}

double DensityMatrix::largest_in_rows(Range rows) const {
  if (m_given.empty()) return diagonal + noise_amplitude;
  return largest_magnitude(Numbers(m_given).subspan(rows.begin * m_orbitals, rows.size() * m_orbitals));
}

GridProblem::GridProblem(const ElectronicInput& input, const DensityMatrix& matrix, std::uint64_t seed)
    : m_input(input),
      m_matrix(matrix),
      m_seed(seed),
      m_system(dft::replicated(input.system(), input.replicas())),
      m_layout(m_system.structure),
      m_packed(matrix.packed(m_layout)),
      m_direct(m_system.structure) {}

double GridProblem::integral(Numbers field) const {
  return static_cast<double>(std::accumulate(field.begin(), field.end(), 0.0L)) *
         volume(m_system.structure.cell) / static_cast<double>(field.size());
}

std::pair<double, double> GridProblem::integral(Numbers a, Numbers b) const {
  double magnitude = 0;
  for (std::size_t i = 0; i < a.size(); ++i) magnitude += std::abs(a[i] * b[i]);
  const double weight = volume(m_system.structure.cell) / static_cast<double>(a.size());
  return {weight * inner_product(a, b), weight * magnitude};
}

double GridProblem::trace_with_density_matrix(Numbers matrix) const {
  const auto part = [&](Range atoms) {
    long double sum = 0;
    for_each_element(m_layout, atoms, [&](std::int64_t offset, std::int64_t, std::int64_t, int times) {
      sum += times * m_packed[offset] * matrix[offset];
    });
    return sum;
  };
  return static_cast<double>(reduce_ranges(atom_count(m_layout), 0.0L, part, std::plus(), atoms_at_a_time));
}

std::vector<double> GridProblem::matrix_projections(Numbers matrix) const {
  const auto replicas = static_cast<double>(point_count(m_input.replicas()));
  const auto part = [&](Range atoms) {
    Projections projections(m_seed);
    for_each_element(m_layout, atoms, [&](std::int64_t offset, std::int64_t i, std::int64_t j, int times) {
      projections.add(m_matrix.pair_index(i, j), times * matrix[offset] / replicas);
    });
    return projections.sums();
  };
  const auto add = [](std::vector<double> a, const std::vector<double>& b) {
    std::ranges::transform(a, b, a.begin(), std::plus());
    return a;
  };
  return reduce_ranges(atom_count(m_layout), std::vector<double>(projection_count), part, add,
                       atoms_at_a_time);
}

std::vector<double> GridProblem::field_projections(Numbers field) const {
  Projections projections(m_seed);
  for (std::size_t i = 0; i < field.size(); ++i) projections.add(i, field[i]);
  return projections.sums();
}

GridProblem::Sample GridProblem::sample_matrix(const std::vector<double>& potential) const {
  constexpr int sample_size = 4;
  const auto v = [&](std::int64_t index) {
    const GridShape at = point_at(m_system.grid, index), one = m_input.system().grid;
    return potential[point_index(one, at[0] % one[0], at[1] % one[1], at[2] % one[2])];
  };
  Sample sample;
  for (int n = 0; n < sample_size; ++n) {
    const Random random = Random{m_seed}.stream(sample_stream).stream(n);
    const auto a = static_cast<int>(random.below(std::ssize(m_system.structure.atoms), 0));
    const auto i = static_cast<int>(random.below(m_layout.orbitals(a), 1));
    // The first element is on the diagonal, where the largest ones lie.
    const auto pair = m_layout.first_pair[a] +
                      (n == 0 ? 0 : random.below(m_layout.first_pair[a + 1] - m_layout.first_pair[a], 2));
    const int b = m_layout.partner[pair];
    const int j = n == 0 ? i : static_cast<int>(random.below(m_layout.orbitals(b), 3));
    sample.indices.push_back(m_layout.offset[pair] + std::int64_t{i} * m_layout.orbitals(b) + j);
    sample.values.push_back(m_direct.potential_element(a, i, b, j, m_system.grid, v));
  }
  return sample;
}

GridProblem::Sample GridProblem::sample_density(bool kinetic) const {
  constexpr int sample_size = 32;
  const Random random = Random{m_seed}.stream(sample_stream);
  const GridShape& grid = m_system.grid;
  const Cell steps = grid_steps(m_system.structure.cell, grid);
  Sample sample;
  for (int n = 0; n < sample_size; ++n) {
    GridShape point = point_at(grid, random.below(point_count(grid), n));
    if (n % 2 == 0) {  // Every other point lies beside an atom, in case most of the cell is empty.
      const Atom& atom = m_system.structure.atoms[random.below(std::ssize(m_system.structure.atoms), n)];
      const Vector3 place = project(dual(steps), atom.position);
      for (int a = 0; a < 3; ++a)
        point[a] = wrap(static_cast<int>(std::fmod(place[a], grid[a])) + 1, grid[a]);
    }
    sample.indices.push_back(point_index(grid, point[0], point[1], point[2]));
  }
  sample.values.resize(sample_size);
  const auto evaluate = [&](Range some) {
    for (auto n = some.begin; n < some.end; ++n) {
      const Vector3 r = combine(point_at(grid, sample.indices[n]), steps);
      sample.values[n] = kinetic ? m_direct.kinetic_density(std::cref(m_matrix), r)
                                 : m_direct.density(std::cref(m_matrix), r);
    }
  };
  for_ranges(sample_size, evaluate, 1);
  return sample;
}

}  // namespace miniapp::workloads
