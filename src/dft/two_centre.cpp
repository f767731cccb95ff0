#include "dft/two_centre.hpp"

#include "math/harmonic_recurrence.hpp"
#include "math/structure.hpp"

namespace miniapp::dft {

namespace {

constexpr int most_harmonics = (2 * highest_l + 1) * (2 * highest_l + 1);

std::vector<int> first_functions(const std::vector<Shells>& species, const std::vector<Atom>& atoms) {
  std::vector<int> first{0};
  for (const Atom& atom : atoms) first.push_back(first.back() + species[atom.species].transform.orbitals());
  return first;
}

bool has_any(Cyclic own, const std::vector<int>& first_functions, int atom) {
  return own.count(first_functions[atom + 1]) > own.count(first_functions[atom]);
}

View<int*> places_of(const ExecutionSpace& space, Cyclic own, int functions) {
  std::vector<int> places(functions);
  for (int n = 0; n < functions; ++n) places[n] = own.find(n);
  return upload(space, "miniapp::dft::two_centre::places", places);
}

/// The loop calls use(term, its radial function) for each term of a block.
template <class Use>
KOKKOS_INLINE_FUNCTION void for_each_term(const TwoCentre::Block& block, const View<TwoCentreTerm*>& terms,
                                          const RadialTables& radials, const Use& use) {
  const double r = Kokkos::sqrt(dot(block.displacement, block.displacement));
  Dual<1> radial;
  for (int t = block.first_term; t < block.last_term; ++t) {
    if (t == block.first_term || terms(t).radial != terms(t - 1).radial) radial = radials(terms(t).radial, r);
    use(terms(t), radial);
  }
}

}  // namespace

TwoCentre::TwoCentre(const ExecutionSpace& space, const std::vector<Shells>& left,
                     const std::vector<Shells>& right, TwoCentreTerms::Operator between)
    : m_space(space),
      m_left(left),
      m_right(right),
      m_table(left, right, between),
      m_radials(space, TwoCentreTerms::spacing, m_table.radials),
      m_terms(upload(space, "miniapp::dft::two_centre::terms", m_table.terms)) {}

void TwoCentre::place_atoms(const Structure& structure, Cyclic own_rows, Cyclic own_columns) {
  const auto rows = first_functions(m_left, structure.atoms);
  const auto columns = first_functions(m_right, structure.atoms);
  m_pairs = find_neighbours(
      structure, [&](int a, int b) { return m_left[a].reach + m_right[b].reach; },
      [&](int atom) { return has_any(own_rows, rows, atom); });
  std::erase_if(m_pairs, [&](const Neighbour& pair) { return !has_any(own_columns, columns, pair.to); });
  m_pairs.shrink_to_fit();
  m_rows = places_of(m_space, own_rows, rows.back());
  m_columns = places_of(m_space, own_columns, columns.back());
  std::vector<Block> blocks;
  blocks.reserve(m_pairs.size());
  for (const auto& [from, to, displacement] : m_pairs) {
    const std::size_t kind = structure.atoms[from].species * m_right.size() + structure.atoms[to].species;
    blocks.push_back(
        {rows[from], columns[to], m_table.first_term[kind], m_table.first_term[kind + 1], displacement});
  }
  m_blocks = upload(m_space, "miniapp::dft::two_centre::blocks", blocks);
}

void TwoCentre::evaluate(const Matrix& matrix) const {
  const auto blocks = m_blocks;
  const auto rows = m_rows, columns = m_columns;
  const auto terms = m_terms;
  const auto radials = m_radials;
  const int highest = m_table.highest;
  Kokkos::deep_copy(m_space, matrix, 0);
  Kokkos::parallel_for(
      "miniapp::dft::two_centre::evaluate", RangePolicy(m_space, 0, blocks.size()),
      KOKKOS_LAMBDA(std::int64_t b) {
        const Block block = blocks(b);
        const Vector3& d = block.displacement;
        double y[most_harmonics];
        solid_harmonics(d[0], d[1], d[2], highest, y);
        for_each_term(block, terms, radials, [&](const TwoCentreTerm& term, const Dual<1>& radial) {
          const int i = rows(block.row + term.row), j = columns(block.column + term.column);
          if (i >= 0 && j >= 0)
            Kokkos::atomic_add(&matrix(i, j), term.factor * radial.value * y[term.harmonic]);
        });
      });
}

void TwoCentre::add_derivatives(const Matrix& weights, Derivatives& derivatives) const {
  const auto blocks = m_blocks;
  const auto rows = m_rows, columns = m_columns;
  const auto terms = m_terms;
  const auto radials = m_radials;
  const int highest = m_table.highest;
  const auto gradients = allocate<Vector3*>(m_space, "miniapp::dft::two_centre::gradients", blocks.size());
  Kokkos::parallel_for(
      "miniapp::dft::two_centre::differentiate", RangePolicy(m_space, 0, blocks.size()),
      KOKKOS_LAMBDA(std::int64_t b) {
        const Block block = blocks(b);
        const Vector3& d = block.displacement;
        Dual<3> y[most_harmonics];
        solid_harmonics<Dual<3>>({d[0], 0}, {d[1], 1}, {d[2], 2}, highest, y);
        Vector3 sum{};
        for_each_term(block, terms, radials, [&](const TwoCentreTerm& term, const Dual<1>& radial) {
          const int i = rows(block.row + term.row), j = columns(block.column + term.column);
          const double weight = i >= 0 && j >= 0 ? term.factor * weights(i, j) : 0;
          const Dual<3>& harmonic = y[term.harmonic];
          for (int a = 0; a < 3; ++a)
            sum[a] += weight * (radial.slope[0] * d[a] * harmonic.value + radial.value * harmonic.slope[a]);
        });
        gradients(b) = sum;
      });
  for (std::size_t pair = 0; const Vector3& gradient : download(m_space, gradients))
    derivatives.add_pair(m_pairs[pair++], gradient);
}

}  // namespace miniapp::dft
