// Integrals of Gaussians have closed forms. Atom A has the normalised s = N exp(-r^2), and p = 2 x s along
// each axis. Atom B, at A + d, has the s alone. Then
//   <s_A s_B> = S = exp(-d^2 / 2)   and   <grad s_A . grad s_B> = (3 - d^2) S,
// and the integrals of a p are their derivatives with respect to A.

#include <miniapp/grid_integration.hpp>
#include <miniapp/pair_layout.hpp>
#include <miniapp/structure.hpp>

#include "support.hpp"

namespace released::grid_integration {

using miniapp::Atom;
using miniapp::Context;
using miniapp::GridIntegration;
using miniapp::PairLayout;
using miniapp::RadialFunction;
using miniapp::Species;
using miniapp::Structure;
using miniapp::Vector3;

constexpr double side = 12, volume = side * side * side;
constexpr double spacing = 0.005, cutoff = 4.5;
constexpr int radii = 901;
constexpr miniapp::GridShape grid{30, 32, 28};
constexpr int points = grid[0] * grid[1] * grid[2];
/// The atoms straddle faces of the cell.
constexpr Vector3 at_a{0.1234, 6.0567, -0.2891}, d{-0.6, 0.3, 0.8};
constexpr Vector3 at_b{at_a[0] + d[0], at_a[1] + d[1], at_a[2] + d[2]};
constexpr double d_squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
/// The potentials are constant.
constexpr double v = 0.5, w = 0.25;
/// The density matrix has 1 for each s with itself, this between them, and nothing for the p.
constexpr double mixing = 0.4;

constexpr int orbitals = 5, s_a = 0, s_b = 4;
/// The blocks AA, AB and BB start at these offsets.
constexpr int block_ab = 16, block_bb = 20, elements = 21;
/// The p orbitals are z, -x and -y.
constexpr std::array p_axis{2, 0, 1}, p_sign{1, -1, -1};

/// In double precision the error is that of the splines' derivatives, which is more than rounding leaves.
template <class Real>
constexpr double tolerance = std::is_same_v<Real, float> ? rounding<float> : 1e-5;

static_assert(Atom{}.species == 0 && Atom{}.position[2] == 0);

double gaussian(double r_squared) { return std::pow(2 / pi, 0.75) * std::exp(-r_squared); }

Structure two_atoms() {
  RadialFunction s{0, {}}, p{.l = 1, .values = {}};
  for (int i = 0; i < radii; ++i) {
    const double r = i * spacing;
    s.values.push_back(std::sqrt(4 * pi) * gaussian(r * r));
    p.values.push_back(std::sqrt(4 * pi / 3) * 2 * r * gaussian(r * r));
  }
  return {.cell = {{{side, 0, 0}, {0, side, 0}, {0, 0, side}}},
          .species = {Species{spacing, {s, p}}, Species{.spacing = spacing, .functions = {s}}},
          .atoms = {Atom{0, at_a}, Atom{.species = 1, .position = at_b}}};
}

/// Gives the matrix for constant potentials V and W.
Numbers matrix_for(double potential, double meta_gga) {
  const double overlap = std::exp(-d_squared / 2);
  Numbers matrix(elements);
  matrix[0] = matrix[block_bb] = potential + 3 * meta_gga;
  matrix[block_ab] = (potential + (3 - d_squared) * meta_gga) * overlap;
  for (int m = 0; m < 3; ++m) {
    matrix[(1 + m) * 4 + 1 + m] = potential + 5 * meta_gga;
    matrix[block_ab + 1 + m] = (potential + (5 - d_squared) * meta_gga) * p_sign[m] * d[p_axis[m]] * overlap;
  }
  return matrix;
}

/// The grid should hold these, point by point.
struct Fields {
  Numbers values = Numbers(orbitals * points), gradients = Numbers(3 * orbitals * points);
  Numbers rho = Numbers(points), t = Numbers(points);
  double products = 0;

  Fields() {
    for (int point = 0; point < points; ++point) {
      const int present = add_atom(point, at_a, s_a, 3) + add_atom(point, at_b, s_b, 0);
      products += present * (present + 1) / 2;
      rho[point] = contracted(&values[point]);
      for (int a = 0; a < 3; ++a) t[point] += contracted(&gradients[a * orbitals * points + point]);
    }
  }

  static double contracted(const double* column) {
    const double a = column[s_a * points], b = column[s_b * points];
    return a * a + b * b + 2 * mixing * a * b;
  }

  /// Returns the number of the atom's orbitals that reach the point.
  int add_atom(int point, const Vector3& centre, int first, int p_orbitals) {
    const std::array index{point / (grid[1] * grid[2]), point / grid[2] % grid[1], point % grid[2]};
    Vector3 r{};
    for (int a = 0; a < 3; ++a) r[a] = std::remainder(side * index[a] / grid[a] - centre[a], side);
    const double r_squared = r[0] * r[0] + r[1] * r[1] + r[2] * r[2];
    if (r_squared >= cutoff * cutoff) return 0;

    const double s = gaussian(r_squared);
    for (int i = 0; i <= p_orbitals; ++i) {
      const double value = i == 0 ? s : 2 * p_sign[i - 1] * r[p_axis[i - 1]] * s;
      values[(first + i) * points + point] = value;
      for (int a = 0; a < 3; ++a) {
        const double from_harmonic = i > 0 && a == p_axis[i - 1] ? 2 * p_sign[i - 1] * s : 0;
        gradients[(a * orbitals + first + i) * points + point] = from_harmonic - 2 * r[a] * value;
      }
    }
    return 1 + p_orbitals;
  }
};

View<double*> constant(double value) { return upload<double*>(Numbers(points, value), points); }

View<double*> density_matrix() {
  Numbers matrix(elements);
  matrix[0] = matrix[block_bb] = 1;
  matrix[block_ab] = mixing;
  return upload<double*>(matrix, elements);
}

void check_layout(const PairLayout& layout) {
  using Offsets = std::vector<std::int64_t>;
  expect(layout.first_orbital == Offsets{s_a, s_b, orbitals}, "the first orbitals");
  expect(layout.first_pair == Offsets{0, 2, 3}, "the first pairs");
  expect(layout.partner == std::vector<int>{0, 1, 1}, "the partners");
  expect(layout.offset == Offsets{0, block_ab, block_bb, elements}, "the offsets");
  expect(layout.size() == elements && layout.orbitals(0) == 4 && layout.orbitals(1) == 1, "the sizes");
  expect(layout.find(0, 1) == block_ab && layout.find(1, 1) == block_bb, "the blocks that are found");
}

template <class Real>
void check_orbitals(GridIntegration<Real>& plan, const Fields& fields) {
  const View<double**> values("values", orbitals, points);
  const View<double***> gradients("gradients", 3, orbitals, points);
  plan.orbitals(values, {});
  plan.orbitals({}, gradients);
  expect_near(numbers_of(values), fields.values, tolerance<Real>, "the orbitals");
  expect_near(numbers_of(gradients), fields.gradients, tolerance<Real>, "the orbitals' gradients");
  expect(plan.count_products() == fields.products, "the count of products");
}

template <class Real>
void check_integrals(GridIntegration<Real>& plan, const Fields& fields) {
  const typename GridIntegration<Real>::Input potential = constant(v);
  const typename GridIntegration<Real>::Output matrix("matrix", elements), field("field", points);
  plan.potential_matrix(potential, matrix);
  expect_near(numbers_of(matrix), matrix_for(v, 0), tolerance<Real>, "the potential matrix");
  plan.potential_matrix(potential, matrix, constant(w));
  expect_near(numbers_of(matrix), matrix_for(v, w), tolerance<Real>, "the meta-GGA matrix");
  plan.density(density_matrix(), field);
  expect_near(numbers_of(field), fields.rho, tolerance<Real>, "the density");
  plan.kinetic_density(density_matrix(), field);
  expect_near(numbers_of(field), fields.t, tolerance<Real>, "the kinetic density");
  expect_throw<miniapp::InputError>([&] { plan.density(field, field); }, "a matrix of the wrong size");
}

/// A strain moves the atoms apart and, as the volume per point is fixed, divides E by its determinant.
template <class Real>
void check_forces(GridIntegration<Real>& plan) {
  const View<double* [3]> forces("forces", 2);
  const View<double*> stress("stress", tensor_components);
  const auto compare = [&](double meta_gga, const std::string& form) {
    const Numbers matrix = matrix_for(v, meta_gga);
    const double energy = matrix[0] + matrix[block_bb] + 2 * mixing * matrix[block_ab];
    const double push = 2 * mixing * (v + (5 - d_squared) * meta_gga) * std::exp(-d_squared / 2);
    Numbers expected_forces(forces.size()), expected_stress;
    for (int a = 0; a < 3; ++a) {
      expected_forces[a] = -push * d[a];
      expected_forces[3 + a] = push * d[a];
      for (int b = a; b < 3; ++b)
        expected_stress.push_back(((a == b ? energy : 0) + push * d[a] * d[b]) / volume);
    }
    expect_near(numbers_of(forces), expected_forces, tolerance<Real>, form + " forces");
    expect_near(numbers_of(stress), expected_stress, tolerance<Real>, form + " stress");
  };
  plan.force_stress(constant(v), density_matrix(), forces, stress);
  compare(0, "the");
  plan.force_stress(constant(v), density_matrix(), forces, stress, constant(w));
  compare(w, "the meta-GGA");
}

template <class Real>
void check_move(GridIntegration<Real>& plan) {
  GridIntegration<Real> copy = plan;
  copy.move_atoms({at_a, {at_a[0] + side / 2, at_a[1] + side / 2, at_a[2] + side / 2}});
  expect(plan.layout().find(0, 1) == -1, "distant atoms have no block");

  Numbers expected = matrix_for(v, 0);
  expected.erase(expected.begin() + block_ab, expected.begin() + block_bb);
  const View<double*> matrix("matrix", plan.layout().size());
  plan.potential_matrix(constant(v), matrix);
  expect_near(numbers_of(matrix), expected, tolerance<Real>, "the matrix of atoms moved through a copy");
}

template <class Real>
void check_ranks(const Structure& structure) {
  Numbers total(elements);
  for (const int rank : {0, 1}) {
    const View<double*> matrix("matrix", elements);
    GridIntegration<Real>(one_of_two(rank), structure, grid).potential_matrix(constant(v), matrix);
    const Numbers part = numbers_of(matrix);
    for (int i = 0; i < elements; ++i) total[i] += part[i];
  }
  expect_near(total, matrix_for(v, 0), tolerance<Real>, "the sum of two ranks' matrices");
}

template <class Real>
void check_plans(const Structure& structure, const Fields& fields) {
  static_assert(std::is_same_v<typename GridIntegration<Real>::Input, View<const double*>>);
  static_assert(std::is_same_v<typename GridIntegration<Real>::Output, View<double*>>);
  const Context context;
  for (const Variant variant : all_variants) {
    subject = name_of<Real>("grid integration", variant);
    GridIntegration<Real> plan(context, structure, grid, variant);
    expect_variant(variant, plan.variant());
    expect(plan.cache_bytes() == 0, "there is no cache by default");
    check_layout(plan.layout());
    check_orbitals(plan, fields);
    check_integrals(plan, fields);
    check_forces(plan);
    check_move(plan);
  }
  subject = name_of<Real>("grid integration with a cache", Variant::best);
  GridIntegration<Real> cached(context, structure, grid, Variant::best, true);
  expect(cached.cache_bytes() > 0, "the cache has a size");
  check_integrals(cached, fields);

  subject = name_of<Real>("grid integration by default", Variant::best);
  expect(GridIntegration<Real>(context, structure, grid).variant() == cached.variant(), "the variant");
  check_ranks<Real>(structure);
}

void check_structure(const Structure& structure) {
  expect(RadialFunction{}.l == 0 && Species{}.spacing == 0 && Structure{}.cell == miniapp::Cell{},
         "the defaults are zero");
  expect(structure.species[0].orbitals() == 4 && structure.species[1].orbitals() == 1,
         "the species' orbitals");
  expect_near({structure.species[0].cutoff()}, {cutoff}, rounding<double>, "the cutoff");
  check_layout(PairLayout(structure));
  const Structure without_species{structure.cell, {}, structure.atoms};
  expect_throw<miniapp::InputError>([&] { const PairLayout refused(without_species); }, "an unknown species");
}

}  // namespace released::grid_integration

void released::check_grid_integration() {
  using namespace grid_integration;
  subject = "grid integration";
  const Structure structure = two_atoms();
  const Fields fields;
  check_structure(structure);
  check_plans<float>(structure, fields);
  check_plans<double>(structure, fields);
}
