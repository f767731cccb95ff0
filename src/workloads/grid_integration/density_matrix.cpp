#include "workloads/grid_integration/density_matrix.hpp"

#include <algorithm>

#include "core/host_loops.hpp"
#include "math/lattice.hpp"
#include "math/pair_elements.hpp"
#include "workloads/electronic/input.hpp"

namespace miniapp::workloads {

namespace {

/// A seeded density matrix is this diagonal, plus noise of this amplitude.
constexpr double diagonal = 0.35, noise_amplitude = 0.02;

GridShape opposite(GridShape r) { return {-r[0], -r[1], -r[2]}; }

}  // namespace

DensityMatrix::DensityMatrix(const io::Group& group, std::int64_t orbitals, std::uint64_t seed,
                             GridShape replicas)
    : m_orbitals(orbitals),
      m_random(Random{seed}.stream(density_matrix_stream)),
      m_replicas(replicas),
      m_sampling(group.flag("multi_k", group.has("lattice_vectors")) ? Sampling::multi_k : Sampling::gamma) {
  group.require(m_sampling == Sampling::multi_k || !group.has("lattice_vectors"), "lattice_vectors",
                "needs multi_k = 1");
  if (group.has("density_matrix") || group.has("lattice_vectors")) read_given(group);
}

void DensityMatrix::read_given(const io::Group& group) {
  const bool multi_k = m_sampling == Sampling::multi_k;
  const std::vector<int> vectors =
      multi_k ? group.integers("lattice_vectors", {io::any, 3}) : std::vector<int>(3);
  const std::int64_t count = std::ssize(vectors) / 3;
  group.require(count > 0, "lattice_vectors", "is empty");
  for (std::int64_t n = 0; n < count; ++n) {
    const GridShape r{vectors[3 * n], vectors[3 * n + 1], vectors[3 * n + 2]};
    group.require(std::ranges::min(r) > std::numeric_limits<int>::min(), "lattice_vectors",
                  "is out of range in row ", n);
    group.require(m_given_vectors.emplace(r, n).second, "lattice_vectors", "repeats a vector in row ", n);
  }
  m_given = group
                .array("density_matrix",
                       multi_k ? io::Shape{count, m_orbitals, m_orbitals} : io::Shape{m_orbitals, m_orbitals})
                .values;

  constexpr double symmetry_tolerance = 1e-6;
  const double allowed = symmetry_tolerance * largest_magnitude(m_given);
  for (const auto& [r, n] : m_given_vectors) {
    const std::string where = multi_k ? text(" of block ", n, ": D(-R) must be the transpose of D(R)") : "";
    for (std::int64_t i = 0; i < m_orbitals; ++i) {
      for (std::int64_t j = 0; j < (r == GridShape{} ? i : m_orbitals); ++j) {
        group.require(std::abs(given(i, j, r) - given(j, i, opposite(r))) <= allowed, "density_matrix",
                      "is not symmetric in row ", i, ", column ", j, where);
      }
    }
  }
}

double DensityMatrix::given(std::int64_t i, std::int64_t j, GridShape r) const {
  const auto found = m_given_vectors.find(r);
  return found == m_given_vectors.end() ? 0 : m_given[(found->second * m_orbitals + i) * m_orbitals + j];
}

GridShape DensityMatrix::between_replicas(std::int64_t i, std::int64_t j, GridShape r) const {
  const GridShape from = point_at(m_replicas, i / m_orbitals), to = point_at(m_replicas, j / m_orbitals);
  for (int a = 0; a < 3; ++a) r[a] = r[a] * m_replicas[a] + to[a] - from[a];
  return r;
}

MatrixElement DensityMatrix::ordered(std::int64_t i, std::int64_t j, GridShape r) const {
  if (m_sampling == Sampling::gamma) return {std::min(i, j), std::max(i, j), {}};
  return i < j || (i == j && r >= GridShape{}) ? MatrixElement{i, j, r} : MatrixElement{j, i, opposite(r)};
}

MatrixElement DensityMatrix::in_one_replica(std::int64_t i, std::int64_t j, GridShape r) const {
  return ordered(i % m_orbitals, j % m_orbitals, between_replicas(i, j, r));
}

std::uint64_t DensityMatrix::index(const MatrixElement& element) const {
  std::uint64_t block = 0;
  for (const int cells : element.r)
    block = (block << std::numeric_limits<std::uint8_t>::digits) + static_cast<std::uint8_t>(cells);
  return (block * m_orbitals + element.i) * m_orbitals + element.j;
}

double DensityMatrix::operator()(const MatrixElement& element) const {
  const auto& [i, j, r] = element;
  if (!m_given.empty()) return given(i, j, r);
  return (i == j && r == GridShape{} ? diagonal : 0) + noise_amplitude * m_random.uniform(index(element));
}

std::vector<double> DensityMatrix::packed(const PairLayout& layout, std::span<const GridShape> moves) const {
  auto elements = large_vector<double>(layout.size());
  const auto fill = [&](Range atoms) {
    for_each(
        layout, atoms, every_pair,
        [&](std::int64_t offset, const MatrixElement& element, int) { elements[offset] = (*this)(element); },
        moves);
  };
  constexpr std::int64_t atoms_at_a_time = 16;
  for_ranges(atom_count(layout), fill, atoms_at_a_time);
  return elements;
}

double DensityMatrix::largest_in_rows(Range rows) const {
  if (m_given.empty()) return diagonal + noise_amplitude;
  double largest = 0;
  for (const auto& [r, n] : m_given_vectors) {
    largest = std::max(largest, largest_magnitude(Numbers(m_given).subspan(
                                    (n * m_orbitals + rows.begin) * m_orbitals, rows.size() * m_orbitals)));
  }
  return largest;
}

}  // namespace miniapp::workloads
