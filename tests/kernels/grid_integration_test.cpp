// Every operation is compared with dense sums over the orbitals, and the orbitals with their definition.
// tests/python/test_electronic.py makes the same comparison, end to end, with NumPy.

#include "miniapp/grid_integration.hpp"

#include <numeric>

#include "backends/sub_group.hpp"
#include "comm/collectives.hpp"
#include "support.hpp"
#include "workloads/grid_integration/direct.hpp"

namespace miniapp::test {
namespace {

Species random_species(Dice& dice, double cutoff, const std::vector<int>& angular_momenta) {
  const int points = 100 + dice.below(100);
  Species species{cutoff / points, {}};
  for (const int l : angular_momenta) {
    const double wavelength = dice.between(0.3, 1);
    auto& function = species.functions.emplace_back(RadialFunction{l, {}});
    for (int n = 0; n <= points; ++n) {
      const double x = 1.0 * n / points;
      function.values.push_back(std::pow(2 * x, l) * std::cos(x / wavelength) * std::pow(1 - x * x, 4));
    }
  }
  return species;
}

struct Problem {
  Problem(std::uint64_t seed, const Vector3& sides, GridShape shape, int atoms) : grid(shape) {
    Dice dice(seed);
    structure.cell = dice.cell(sides);
    structure.species = {random_species(dice, 3.1, {0, 0, 1, 2, 3, 4}), random_species(dice, 2.3, {0, 1}),
                         random_species(dice, 2.7, {2, 2})};
    structure.atoms.push_back(
        {0, combine(GridShape{1, 2, 0}, grid_steps(structure.cell, grid))});  // exactly on a point
    for (int n = 1; n < atoms; ++n)
      structure.atoms.push_back({n % 3, combine(dice.vector(2), structure.cell)});
    v = dice.numbers(point_count(grid));
    w = dice.numbers(point_count(grid));
  }

  static double density_matrix(std::int64_t i, std::int64_t j) {
    return Random{7}.uniform(std::min(i, j) * 1000 + std::max(i, j));
  }

  double weight() const { return volume(structure.cell) / static_cast<double>(v.size()); }

  Structure structure;
  GridShape grid;
  Numbers v, w;
};

std::vector<Problem> problems() {
  return {{1, {7, 6, 8}, {13, 10, 17}, 7},     // triclinic, with a grid that no tile divides
          {2, {1.9, 2.4, 2.1}, {5, 7, 6}, 3},  // smaller than the cutoffs
          {3, {25, 9, 8}, {31, 12, 9}, 3},     // mostly empty
          {4, {5, 5, 5}, {9, 8, 8}, 22}};      // crowded: over 200 orbitals in a tile
}

/// The elements of a symmetric matrix in a layout's order.
Numbers packed(const PairLayout& layout, const std::function<double(std::int64_t, std::int64_t)>& element) {
  Numbers values;
  for (int a = 0; a + 1 < std::ssize(layout.first_pair); ++a) {
    for (auto pair = layout.first_pair[a]; pair < layout.first_pair[a + 1]; ++pair) {
      for (auto i = layout.first_orbital[a]; i < layout.first_orbital[a + 1]; ++i) {
        for (int j = 0; j < layout.orbitals(layout.partner[pair]); ++j)
          values.push_back(element(i, layout.first_orbital[layout.partner[pair]] + j));
      }
    }
  }
  return values;
}

/// Every orbital at every point, [orbital][point], a little way along an axis if asked.
Numbers tabulate(const Problem& problem, int axis = 0, double shift = 0) {
  const direct::Orbitals orbitals(problem.structure);
  Numbers table;
  for (int atom = 0; atom < std::ssize(problem.structure.atoms); ++atom) {
    for (int n = 0; n < problem.structure.species[problem.structure.atoms[atom].species].orbitals(); ++n) {
      for (std::int64_t point = 0; point < point_count(problem.grid); ++point) {
        Vector3 r = combine(point_at(problem.grid, point), grid_steps(problem.structure.cell, problem.grid));
        r[axis] += shift;
        table.push_back(orbitals.value(atom, n, r));
      }
    }
  }
  return table;
}

struct Outputs {
  Numbers matrix, meta_gga_matrix, density, kinetic_density;
  Numbers forces, stress, meta_gga_forces, meta_gga_stress;

  auto all() {
    return std::array{&matrix, &meta_gga_matrix, &density,         &kinetic_density,
                      &forces, &stress,          &meta_gga_forces, &meta_gga_stress};
  }
};

template <class Real>
Outputs run(GridIntegration<Real>& plan, const Problem& problem) {
  const auto v = to_device<double>(problem.v);
  const auto w = to_device<double>(problem.w);
  const auto d = to_device<double>(packed(plan.layout(), Problem::density_matrix));
  Outputs outputs;
  for (const bool meta_gga : {false, true}) {
    const auto matrix = poisoned<double*>(d.size());
    const auto field = poisoned<double*>(v.size());
    const auto forces = poisoned<double* [3]>(problem.structure.atoms.size());
    const auto stress = poisoned<double*>(6);
    plan.potential_matrix(v, matrix, meta_gga ? w : View<double*>());
    meta_gga ? plan.kinetic_density(d, field) : plan.density(d, field);
    plan.force_stress(v, d, forces, stress, meta_gga ? w : View<double*>());
    (meta_gga ? outputs.meta_gga_matrix : outputs.matrix) = to_host(matrix);
    (meta_gga ? outputs.kinetic_density : outputs.density) = to_host(field);
    (meta_gga ? outputs.meta_gga_forces : outputs.forces) = to_host(forces);
    (meta_gga ? outputs.meta_gga_stress : outputs.stress) = to_host(stress);
  }
  return outputs;
}

void expect_same(Outputs actual, Outputs expected, double tolerance) {
  for (std::size_t n = 0; n < actual.all().size(); ++n)
    EXPECT_LE(relative_error(*actual.all()[n], *expected.all()[n]), tolerance) << "output " << n;
}

Outputs run_fresh(const Problem& problem, Variant variant, const Context& context = {}) {
  GridIntegration<double> plan(context, problem.structure, problem.grid, variant);
  return run(plan, problem);
}

TEST(GridIntegration, TheDirectHarmonicsAreThoseOfTheTables) {
  const double theta = 0.7, c = std::cos(theta), s = std::sin(theta);
  EXPECT_NEAR(direct::polar_factor(0, 0, theta), std::sqrt(1 / (4 * pi)), 1e-15);
  EXPECT_NEAR(direct::polar_factor(1, 1, theta), -std::sqrt(3 / (8 * pi)) * s, 1e-15);
  EXPECT_NEAR(direct::polar_factor(2, 0, theta), std::sqrt(5 / (16 * pi)) * (3 * c * c - 1), 1e-15);
  EXPECT_NEAR(direct::polar_factor(3, 1, theta), -std::sqrt(21 / (64 * pi)) * s * (5 * c * c - 1), 1e-15);
  EXPECT_NEAR(direct::polar_factor(4, 2, theta), std::sqrt(45 / (128 * pi)) * s * s * (7 * c * c - 1), 1e-15);
}

TEST(GridIntegration, OrbitalsMatchTheirDefinition) {
  for (const Problem& problem : problems()) {
    const Numbers values = tabulate(problem);
    Numbers gradients;
    for (int axis = 0; axis < 3; ++axis) {
      const Numbers ahead = tabulate(problem, axis, 1e-5);
      const Numbers behind = tabulate(problem, axis, -1e-5);
      for (std::size_t n = 0; n < ahead.size(); ++n) gradients.push_back((ahead[n] - behind[n]) / 2e-5);
    }
    for_each_variant([&](Variant variant) {
      GridIntegration<double> plan({}, problem.structure, problem.grid, variant);
      const auto orbitals = plan.layout().first_orbital.back();
      for (const auto [with_values, with_gradients] : {std::array{1, 0}, {1, 1}, {0, 1}}) {
        const auto value_rows = poisoned<double**>(with_values * orbitals, problem.v.size());
        const auto gradient_rows = poisoned<double***>(3, with_gradients * orbitals, problem.v.size());
        plan.orbitals(value_rows, gradient_rows);
        EXPECT_LE(relative_error(to_host(value_rows), with_values == 1 ? values : Numbers()), 1e-12);
        EXPECT_LE(relative_error(to_host(gradient_rows), with_gradients == 1 ? gradients : Numbers()), 1e-8);
      }
    });
  }
}

/// Dense sums over tables of one or three components, [component][orbital][point].
struct DenseSums {
  const Problem& problem;
  std::int64_t orbitals;
  Numbers table;

  std::size_t points() const { return problem.v.size(); }

  /// Calls visit(point, p_i p_j), for each component.
  template <class Visit>
  void for_each_product(std::int64_t i, std::int64_t j, const Visit& visit) const {
    for (std::size_t first = 0; first < table.size(); first += orbitals * points()) {
      for (std::size_t p = 0; p < points(); ++p)
        visit(p, table[first + i * points() + p] * table[first + j * points() + p]);
    }
  }
  double element(const Numbers& field, std::int64_t i, std::int64_t j) const {
    double sum = 0;
    for_each_product(i, j, [&](std::size_t p, double product) { sum += field[p] * product; });
    return sum * problem.weight();
  }
  Numbers field() const {
    Numbers sums(points());
    for (std::int64_t ij = 0; ij < orbitals * orbitals; ++ij) {
      const double d = Problem::density_matrix(ij / orbitals, ij % orbitals);
      for_each_product(ij / orbitals, ij % orbitals,
                       [&](std::size_t p, double product) { sums[p] += d * product; });
    }
    return sums;
  }
};

TEST(GridIntegration, MatricesAndDensitiesMatchDenseSums) {
  for (const Problem& problem : problems()) {
    GridIntegration<double> plan({}, problem.structure, problem.grid, Variant::parent);
    const auto orbitals = plan.layout().first_orbital.back();
    const auto gradient_rows = poisoned<double***>(3, orbitals, problem.v.size());
    plan.orbitals({}, gradient_rows);
    const DenseSums values{problem, orbitals, tabulate(problem)};
    const DenseSums gradients{problem, orbitals, to_host(gradient_rows)};
    const Numbers matrix =
        packed(plan.layout(), [&](auto i, auto j) { return values.element(problem.v, i, j); });
    const Numbers meta_gga_matrix = packed(plan.layout(), [&](auto i, auto j) {
      return values.element(problem.v, i, j) + gradients.element(problem.w, i, j);
    });
    const Numbers density = values.field();
    const Numbers kinetic_density = gradients.field();

    double products = 0;
    for (std::size_t p = 0; p < values.points(); ++p) {
      double present = 0;
      for (int atom = 0; atom < std::ssize(problem.structure.atoms); ++atom) {
        bool reached = false;
        for (auto i = plan.layout().first_orbital[atom]; i < plan.layout().first_orbital[atom + 1]; ++i)
          reached = reached || values.table[i * values.points() + p] != 0;
        present += reached ? plan.layout().orbitals(atom) : 0;
      }
      products += present * (present + 1) / 2;
    }

    for_each_variant([&](Variant variant) {
      const Outputs outputs = run_fresh(problem, variant);
      EXPECT_LE(relative_error(outputs.matrix, matrix), 1e-11);
      EXPECT_LE(relative_error(outputs.meta_gga_matrix, meta_gga_matrix), 1e-11);
      EXPECT_LE(relative_error(outputs.density, density), 1e-11);
      EXPECT_LE(relative_error(outputs.kinetic_density, kinetic_density), 1e-11);
      EXPECT_EQ(GridIntegration<double>({}, problem.structure, problem.grid, variant).count_products(),
                products);
    });
  }
}

TEST(GridIntegration, ForcesAndStressMatchFiniteDifferences) {
  constexpr double h = 1e-6;
  for (const Problem& problem : {problems()[0], problems()[1]}) {
    Outputs expected;
    /// Appends minus the slopes of both energies, over `scale`.
    const auto differentiate = [&](Numbers& plain, Numbers& meta_gga, double scale,
                                   const std::function<void(Structure&, double)>& change) {
      std::array<double, 2> slopes{};
      for (const double step : {h, -h}) {
        Problem moved = problem;
        change(moved.structure, step);
        const Outputs outputs = run_fresh(moved, Variant::best);
        for (std::size_t p = 0; p < problem.v.size(); ++p) {
          slopes[0] += problem.v[p] * outputs.density[p] * problem.weight() / (2 * step);
          slopes[1] += problem.w[p] * outputs.kinetic_density[p] * problem.weight() / (2 * step);
        }
      }
      plain.push_back(-slopes[0] / scale);
      meta_gga.push_back(-(slopes[0] + slopes[1]) / scale);
    };
    for (std::size_t n = 0; n < 3 * problem.structure.atoms.size(); ++n) {
      differentiate(expected.forces, expected.meta_gga_forces, 1,
                    [&](Structure& s, double step) { s.atoms[n / 3].position[n % 3] += step; });
    }
    for (int a = 0; a < 3; ++a) {
      for (int b = a; b < 3; ++b) {
        differentiate(expected.stress, expected.meta_gga_stress, volume(problem.structure.cell),
                      [&](Structure& s, double step) {
                        for (Vector3& row : s.cell) row[a] += step * row[b];
                        for (Atom& atom : s.atoms) atom.position[a] += step * atom.position[b];
                      });
      }
    }
    for_each_variant([&](Variant variant) {
      Outputs outputs = run_fresh(problem, variant);
      for (int n = 4; n < 8; ++n)
        EXPECT_LE(relative_error(*outputs.all()[n], *expected.all()[n]), 1e-6) << "output " << n;
    });
  }
}

TEST(GridIntegration, VariantsAndPrecisionsAgree) {
  std::vector<Problem> all = problems();
  // Over 900 orbitals reach a patch of this one, which is more than any GPU keeps on its chip.
  all.emplace_back(8, Vector3{4, 4, 4}, GridShape{5, 4, 6}, 72);
  for (const Problem& problem : all) {
    const Outputs expected = run_fresh(problem, Variant::parent);
    for_each_variant([&](Variant variant) {
      expect_same(run_fresh(problem, variant), expected, 1e-11);
      GridIntegration<float> single({}, problem.structure, problem.grid, variant);
      expect_same(run(single, problem), expected, 2e-5);
    });
  }
}

/// Its 5,600 orbitals are more than a GPU's dense copy of the matrix holds at once.
TEST(GridIntegration, ALongCellGivesTheParentsAnswers) {
  const Problem problem(9, {130, 10, 10}, {72, 7, 8}, 420);
  const Outputs expected = run_fresh(problem, Variant::parent);
  for_each_variant([&](Variant variant) {
    for (const int mebibytes : {1, 2048})
      expect_same(run_fresh(problem, variant, context_with({{"grid_integration.batch_mib", mebibytes}})),
                  expected, 1e-11);
  });
}

TEST(GridIntegration, TileAndBatchSizesChangeNothing) {
  const Problem problem = problems()[0];
  const Context context = context_with({{"grid_integration.batch_mib", 1},
                                        {"grid_integration.tile_0", 2},
                                        {"grid_integration.tile_1", 16},
                                        {"grid_integration.tile_2", 4}});
  for_each_variant([&](Variant variant) {
    expect_same(run_fresh(problem, variant, context), run_fresh(problem, variant), 1e-12);
  });
}

TEST(GridIntegration, EveryVectorLengthGivesTheSameForces) {
  if (on_host) GTEST_SKIP() << "a CPU has no vectors of threads";
  const Problem problem = problems()[0];
  const Outputs expected = run_fresh(problem, Variant::parent);
  const auto run_with = [&](int length) {
    return run_fresh(problem, Variant::portable, context_with({{"grid_integration.vector_length", length}}));
  };
  for (int length = 1; length <= backend::longest_vector(); length *= 2) {
    SCOPED_TRACE(length);
    expect_same(run_with(length), expected, 1e-11);
  }
  EXPECT_TRUE(refuses([&] { run_with(3); }, "must be a power of two"));
}

TEST(GridIntegration, APlanFollowsItsAtomsWithOrWithoutACache) {
  const Problem before = problems()[2];
  Problem after = before;
  Dice dice(5);
  std::vector<Vector3> positions;
  for (Atom& atom : after.structure.atoms)
    positions.push_back(atom.position = dice.vector(1.5));  // now they all overlap
  for_each_variant([&](Variant variant) {
    for (const bool cache : {false, true}) {
      GridIntegration<double> plan({}, before.structure, before.grid, variant, cache);
      EXPECT_EQ(plan.cache_bytes() > 0, cache);
      expect_same(run(plan, before), run_fresh(before, variant), 1e-12);
      plan.move_atoms(positions);
      expect_same(run(plan, after), run_fresh(after, variant), 1e-12);
    }
  });
}

TEST(GridIntegration, RanksAddUp) {
  const Problem problem = problems()[0];
  for_each_variant([&](Variant variant) {
    Outputs total = run_fresh(problem, variant, context_of_rank(0, 3));
    EXPECT_GT(relative_error(total.density, run_fresh(problem, variant).density), 1e-3);
    for (const int rank : {1, 2}) {
      Outputs part = run_fresh(problem, variant, context_of_rank(rank, 3));
      for (std::size_t n = 0; n < part.all().size(); ++n)
        std::ranges::transform(*total.all()[n], *part.all()[n], total.all()[n]->begin(), std::plus());
    }
    expect_same(total, run_fresh(problem, variant), 1e-12);
  });
}

TEST(GridIntegration, TheLayoutHoldsExactlyTheOverlappingPairs) {
  const Structure structure = Problem(6, {30, 11, 19}, {4, 4, 4}, 90).structure;
  const PairLayout layout(structure);
  const Cell inverse = dual(structure.cell);
  for (int j = 0; j < 90; ++j) {
    for (int i = 0; i <= j; ++i) {
      const Atom& a = structure.atoms[i];
      const Atom& b = structure.atoms[j];
      Vector3 fraction = project(inverse, a.position - b.position);
      for (double& x : fraction) x -= std::round(x) + 1;
      double nearest = INFINITY;
      for (int image = 0; image < 27; ++image) {
        nearest = std::min(nearest, norm(combine(fraction, structure.cell) +
                                         combine(point_at({3, 3, 3}, image), structure.cell)));
      }
      EXPECT_EQ(layout.find(i, j) >= 0,
                nearest < structure.species[a.species].cutoff() + structure.species[b.species].cutoff());
    }
  }
}

TEST(GridIntegration, AMultiKLayoutHoldsEachOverlapOrItsTranspose) {
  const Structure structure = problems()[0].structure;
  const PairLayout layout(structure, Sampling::multi_k);
  constexpr int reach = 6, side = 2 * reach + 1;
  std::size_t pairs = 0;
  for (int j = 0; j < std::ssize(structure.atoms); ++j) {
    for (int n = 0; n < (j + 1) * side * side * side; ++n) {
      const int i = n % (j + 1);
      GridShape r = point_at({side, side, side}, n / (j + 1));
      for (int& cells : r) cells -= reach;
      const Atom &a = structure.atoms[i], &b = structure.atoms[j];
      const bool overlap = norm(b.position + combine(r, structure.cell) - a.position) <
                           structure.species[a.species].cutoff() + structure.species[b.species].cutoff();
      const bool stored = overlap && (i < j || r >= GridShape{});
      EXPECT_EQ(layout.find_image(i, j, r) >= 0, stored);
      pairs += stored ? 1 : 0;
    }
  }
  EXPECT_EQ(layout.partner.size(), pairs);
}

/// The matrix is held to its definition, and the density to the matrix, whose adjoint it is.
TEST(GridIntegrationOnRanks, MultiKBlocksMatchTheirDefinition) {
  const Context context{ExecutionSpace(), communicator_of(join_ranks())};
  for (const Problem& problem : {problems()[0], problems()[1]}) {
    const direct::Orbitals orbitals(problem.structure, Sampling::multi_k);
    const GridPart part(context, problem.structure, problem.grid, Sampling::multi_k);
    const PairLayout& layout = part.layout();
    const GridPoints box{problem.grid, part.box()};
    Numbers v, expected, d(layout.size());
    for (std::int64_t n = 0; n < box.size(); ++n) v.push_back(problem.v[box.in_grid(n)]);
    std::vector<std::int64_t> places;
    double trace = 0;
    for (int i = 0; i < std::ssize(problem.structure.atoms); ++i) {
      for (auto pair = layout.first_pair[i]; pair < layout.first_pair[i + 1]; ++pair) {
        const int j = layout.partner[pair];
        const GridShape r = layout.lattice_vector[pair];
        if (i == j && r == GridShape{}) continue;
        places.push_back(layout.offset[pair] + layout.orbitals(j) + 2);
        expected.push_back(
            orbitals.potential_element(i, 1, j, 2, r, {problem.grid}, [&](auto n) { return problem.v[n]; }));
        d[places.back()] = std::sin(i + 2 * j + 3 * r[0] + 5 * r[1] + 7 * r[2]);
        trace += part.owns(pair) ? 2 * d[places.back()] * expected.back() : 0;
      }
    }
    trace = total_of_ranks(context, trace);
    for_each_variant([&](Variant variant) {
      GridIntegration<double> plan(context, problem.structure, part, variant);
      const auto h = poisoned<double*>(layout.size()), rho = poisoned<double*>(v.size());
      plan.potential_matrix(to_device<double>(v), h);
      part.add_to_owners(h);
      part.copy_from_owners(h);
      Numbers found;
      for (const Numbers all = to_host(h); const std::int64_t place : places) found.push_back(all[place]);
      EXPECT_LE(relative_error(found, expected), 1e-11);
      plan.density(to_device<double>(d), rho);
      EXPECT_NEAR(total_of_ranks(context, problem.weight() * std::inner_product(v.begin(), v.end(),
                                                                                to_host(rho).begin(), 0.0)),
                  trace, 1e-11 * std::abs(trace));
    });
  }
}

TEST(GridIntegration, BadArgumentsAreRefusedByName) {
  const Problem problem = problems()[1];
  const auto set_up = [&](const std::function<void(Structure&)>& change) {
    Structure structure = problem.structure;
    change(structure);
    return [=] { GridIntegration<double>({}, structure, {4, 4, 4}); };
  };
  EXPECT_TRUE(refuses(set_up([](Structure& s) { s.species[0].functions.back().l = 5; }), "l = 5"));
  EXPECT_TRUE(refuses(set_up([](Structure& s) { s.cell[2] = s.cell[1]; }), "singular"));
  EXPECT_TRUE(refuses(set_up([](Structure& s) { s.atoms[1].position[0] = NAN; }), "atom 1"));
  GridIntegration<double> plan({}, problem.structure, problem.grid);
  EXPECT_TRUE(refuses([&] { plan.density(poisoned<double*>(3), poisoned<double*>(210)); }, "3 elements"));
}

/// The whole plan is the reference, as the tests above hold it to the definitions.
TEST(GridIntegrationOnRanks, APartGivesTheWholeAnswerInItsBoxAndBlocks) {
  const Context context{ExecutionSpace(), communicator_of(join_ranks())};
  std::vector<Problem> all = problems();
  all.emplace_back(5, Vector3{2, 2, 2}, GridShape{1, 2, 1}, 2);  // It leaves some ranks no point.
  for (Problem& problem : all) {
    for_each_variant([&](Variant variant) {
      GridIntegration<double> plan(context, problem.structure,
                                   GridPart(context, problem.structure, problem.grid), variant);
      std::vector<Vector3> positions;
      for (Atom& atom : problem.structure.atoms) positions.push_back(atom.position = 0.9 * atom.position);
      plan.move_atoms(positions);
      const GridPart part = plan.part().value();

      GridIntegration<double> whole({}, problem.structure, problem.grid);
      const auto whole_rho = poisoned<double*>(problem.v.size()),
                 whole_h = poisoned<double*>(whole.layout().size());
      whole.density(to_device<double>(packed(whole.layout(), Problem::density_matrix)), whole_rho);
      whole.potential_matrix(to_device<double>(problem.v), whole_h);
      const Numbers all_rho = to_host(whole_rho), all_h = to_host(whole_h);

      const GridPoints box{problem.grid, part.box()};
      Numbers v, expected_rho, expected_h;
      for (std::int64_t n = 0; n < box.size(); ++n) {
        v.push_back(problem.v[box.in_grid(n)]);
        expected_rho.push_back(all_rho[box.in_grid(n)]);
      }
      const PairLayout& layout = part.layout();
      for (int i = 0; i < std::ssize(positions); ++i) {
        for (auto pair = layout.first_pair[i]; pair < layout.first_pair[i + 1]; ++pair)
          std::copy_n(&all_h[whole.layout().find(i, layout.partner[pair])],
                      layout.offset[pair + 1] - layout.offset[pair], std::back_inserter(expected_h));
      }

      const auto rho = poisoned<double*>(v.size()), h = poisoned<double*>(layout.size());
      plan.density(to_device<double>(packed(layout, Problem::density_matrix)), rho);
      plan.potential_matrix(to_device<double>(v), h);
      part.add_to_owners(h);
      part.copy_from_owners(h);
      EXPECT_LE(absolute_error(to_host(rho), expected_rho), 1e-12 * harness::largest_magnitude(all_rho));
      EXPECT_LE(absolute_error(to_host(h), expected_h), 1e-12 * harness::largest_magnitude(all_h));
    });
  }
}

}  // namespace
}  // namespace miniapp::test
