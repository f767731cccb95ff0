#include "workloads/grid_problem.hpp"

#include <numeric>

#include "math/lattice.hpp"

namespace miniapp::workloads {

namespace {

/// Calls visit(offset, i, j, how many elements of the symmetric matrix it stands for).
template <class Visit>
void for_each_element(const PairLayout& layout, const Visit& visit) {
  std::int64_t offset = 0;
  for (int a = 0; a + 1 < std::ssize(layout.first_pair); ++a) {
    for (std::int64_t pair = layout.first_pair[a]; pair < layout.first_pair[a + 1]; ++pair) {
      const int b = layout.partner[pair];
      for (auto i = layout.first_orbital[a]; i < layout.first_orbital[a + 1]; ++i) {
        for (auto j = layout.first_orbital[b]; j < layout.first_orbital[b + 1]; ++j)
          visit(offset++, i, j, a == b ? 1 : 2);
      }
    }
  }
}

}  // namespace

DensityMatrix::DensityMatrix(const io::Group& group, std::int64_t orbitals, std::uint64_t seed)
    : m_orbitals(orbitals), m_random(Random{seed}.stream(density_matrix_stream)) {
  if (!group.has("density_matrix")) return;
  m_given = group.array("density_matrix", {orbitals, orbitals}).values;
  const double allowed = 1e-6 * largest_magnitude(m_given);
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
  return (i % m_orbitals == j % m_orbitals ? 0.35 : 0) + 0.02 * m_random.uniform(pair_index(i, j));
}

std::vector<double> DensityMatrix::packed(const PairLayout& layout) const {
  std::vector<double> elements(layout.size());
  for_each_element(layout, [&](std::int64_t offset, std::int64_t i, std::int64_t j, int) {
    elements[offset] = (*this)(i, j);
  });
  return elements;
}

GridProblem::GridProblem(const ElectronicInput& input, const DensityMatrix& matrix, std::uint64_t seed)
    : m_input(input),
      m_matrix(matrix),
      m_seed(seed),
      m_system(dft::replicated(input.system(), input.copies())),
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
  long double sum = 0;
  for_each_element(m_layout, [&](std::int64_t offset, std::int64_t, std::int64_t, int times) {
    sum += times * m_packed[offset] * matrix[offset];
  });
  return static_cast<double>(sum);
}

std::vector<double> GridProblem::matrix_projections(Numbers matrix) const {
  const auto copies = static_cast<double>(point_count(m_input.copies()));
  Projections projections(m_seed);
  for_each_element(m_layout, [&](std::int64_t offset, std::int64_t i, std::int64_t j, int times) {
    projections.add(m_matrix.pair_index(i, j), times * matrix[offset] / copies);
  });
  return projections.sums();
}

std::vector<double> GridProblem::field_projections(Numbers field) const {
  const auto copies = static_cast<double>(point_count(m_input.copies()));
  const GridShape& whole = m_system.grid;
  const GridShape& one = m_input.system().grid;
  Projections projections(m_seed);
  for (int i = 0; i < whole[0]; ++i) {
    for (int j = 0; j < whole[1]; ++j) {
      for (int k = 0; k < whole[2]; ++k) {
        projections.add(point_index(one, i % one[0], j % one[1], k % one[2]),
                        field[point_index(whole, i, j, k)] / copies);
      }
    }
  }
  return projections.sums();
}

double GridProblem::Sample::error(Numbers output) const {
  std::vector<double> found(indices.size());
  for (std::size_t n = 0; n < found.size(); ++n) found[n] = output[indices[n]];
  return relative_error(found, values);
}

GridProblem::Sample GridProblem::sample_matrix(const std::vector<double>& potential) const {
  constexpr int size = 4;
  Sample sample;
  for (int n = 0; n < size; ++n) {
    const Random random = Random{m_seed}.stream(sample_stream).stream(n);
    const auto a = static_cast<int>(random.below(std::ssize(m_system.structure.atoms), 0));
    const auto i = static_cast<int>(random.below(m_layout.orbitals(a), 1));
    // The first is on the diagonal, which gives the error a scale.
    const auto pair = m_layout.first_pair[a] +
                      (n == 0 ? 0 : random.below(m_layout.first_pair[a + 1] - m_layout.first_pair[a], 2));
    const int b = m_layout.partner[pair];
    const int j = n == 0 ? i : static_cast<int>(random.below(m_layout.orbitals(b), 3));
    sample.indices.push_back(m_layout.offset[pair] + std::int64_t{i} * m_layout.orbitals(b) + j);
    sample.values.push_back(m_direct.potential_element(a, i, b, j, m_system.grid, potential));
  }
  return sample;
}

GridProblem::Sample GridProblem::sample_density(bool kinetic) const {
  constexpr int size = 32;
  const Random random = Random{m_seed}.stream(sample_stream);
  const GridShape& grid = m_system.grid;
  const Cell steps = grid_steps(m_system.structure.cell, grid);
  Sample sample;
  for (int n = 0; n < size; ++n) {
    GridShape point = point_at(grid, random.below(point_count(grid), n));
    if (n % 2 == 0) {  // beside an atom, in case most of the cell is empty
      const Atom& atom = m_system.structure.atoms[random.below(std::ssize(m_system.structure.atoms), n)];
      const Vector3 place = project(dual(steps), atom.position);
      for (int a = 0; a < 3; ++a)
        point[a] = wrap(static_cast<int>(std::fmod(place[a], grid[a])) + 1, grid[a]);
    }
    const Vector3 r = combine(point, steps);
    sample.indices.push_back(point_index(grid, point[0], point[1], point[2]));
    sample.values.push_back(kinetic ? m_direct.kinetic_density(std::cref(m_matrix), r)
                                    : m_direct.density(std::cref(m_matrix), r));
  }
  return sample;
}

}  // namespace miniapp::workloads
