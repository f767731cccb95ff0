// The parts of the Kohn-Sham solver that have answers of their own. python/test_scf.py compares the whole
// with ABACUS.

#include <numeric>

#include "dft/functionals.hpp"
#include "dft/two_centre.hpp"
#include "miniapp/grid_integration.hpp"
#include "support.hpp"

#ifdef MINIAPP_WITH_LIBXC
#include <xc.h>
#endif

namespace miniapp::test {
namespace {

using namespace dft;

TEST(Bessel, AgreesWithPoissonsIntegral) {
  for (int l = 0; l <= 8; ++l) {
    for (double x = 0.01; x < 12; x *= 1.3) {
      constexpr int points = 4000;  // of Simpson's rule
      long double sum = 0;
      for (int i = 0; i <= points; ++i) {
        const long double t = 1.0L * i / points;
        sum +=
            (i % points == 0 ? 1 : 2 + 2 * (i % 2)) * std::cos(x * t) * std::pow(1 - t * t, l) / (3 * points);
      }
      EXPECT_NEAR(spherical_bessel(l, x), sum * std::pow(x / 2, l) / std::tgamma(l + 1), 1e-11)
          << l << " " << x;
    }
  }
}

/// The energy per volume and its derivatives, against the sum of two of libxc's functionals.
void expect_libxc([[maybe_unused]] Functional functional, [[maybe_unused]] std::array<const char*, 2> names,
                  [[maybe_unused]] double gradient, [[maybe_unused]] double tolerance) {
#ifdef MINIAPP_WITH_LIBXC
  for (double rho = 2e-6; rho < 50; rho *= 3) {
    const double sigma = gradient * gradient * std::pow(rho, 8.0 / 3) + (gradient > 0 ? 1e-10 : 0);
    Numbers expected(3);
    for (const char* name : names) {
      xc_func_type theirs;
      ASSERT_EQ(xc_func_init(&theirs, xc_functional_get_number(name), XC_UNPOLARIZED), 0);
      double energy = 0, by_rho = 0, by_sigma = 0;
      if (gradient > 0) {
        xc_gga_exc_vxc(&theirs, 1, &rho, &sigma, &energy, &by_rho, &by_sigma);
      } else {
        xc_lda_exc_vxc(&theirs, 1, &rho, &energy, &by_rho);
      }
      xc_func_end(&theirs);
      expected = {expected[0] + energy, expected[1] + by_rho, expected[2] + by_sigma * sigma / rho};
    }
    const Xc ours = exchange_correlation(functional, rho, sigma);
    EXPECT_LT(relative_error(Numbers{ours.value / rho, ours.slope[0], ours.slope[1] * sigma / rho}, expected),
              tolerance)
        << "at a density of " << rho;
  }
#else
  GTEST_SKIP() << "libxc was not found";
#endif
}

TEST(Functionals, LdaIsLibxcs) { expect_libxc(Functional::lda, {"lda_x", "lda_c_pz"}, 0, 1e-13); }

TEST(Functionals, UniformPbeIsLibxcs) { expect_libxc(Functional::pbe, {"lda_x", "lda_c_pw"}, 0, 1e-13); }

// libxc's PBE has A = 0.0310907 where ABACUS's has 0.031091, which is 1e-5 of the correlation.
TEST(Functionals, PbeIsLibxcs) {
  for (const double gradient : {0.3, 3.0, 10.0, 100.0})
    expect_libxc(Functional::pbe, {"gga_x_pbe", "gga_c_pbe"}, gradient, 3e-6);
}

/// Two atoms with Gaussians of every angular momentum, which reach several periodic images.
class TwoCentreIntegrals : public testing::Test {
 protected:
  TwoCentreIntegrals() {
    Species species{0.01, {}};
    for (int l = 0; l <= 4; ++l) {
      Table values(551);
      for (int i = 0; i < 551; ++i) values[i] = std::pow(0.01 * i, l) * std::exp(-1e-4 * i * i);
      species.functions.push_back({l, values});
    }
    model.structure = {{{{5, 0.4, 0}, {-0.3, 4.6, 0.7}, {0.2, 0, 5.2}}},
                       {species},
                       {{0, {0.3, 0.1, -0.2}}, {0, {1.4, -0.8, 6.1}}}};
    model.pseudopotentials.resize(1);
  }

  TwoCentre make(TwoCentreTerms::Operator between) const {
    const ModelShells shells(model);
    TwoCentre integrals(context.space, shells.orbitals, shells.orbitals, between);
    integrals.place_atoms(model.structure);
    return integrals;
  }
  Numbers evaluate(const TwoCentre& integrals) const {
    const auto matrix = allocate<double**>(context.space, "miniapp::test::matrix", order, order);
    integrals.evaluate(matrix);
    return download(context.space, matrix);
  }

  static constexpr int orbitals = 25, order = 2 * orbitals;
  Context context;
  Model model;
};

TEST_F(TwoCentreIntegrals, AreTheSumsOverAFineGrid) {
  const GridShape grid{20, 20, 20};
  GridIntegration<double> plan(context, model.structure, grid);
  const auto constant = [&](double value) { return to_device<double>(Numbers(point_count(grid), value)); };
  for (const bool kinetic : {false, true}) {
    const auto blocks = allocate<double*>(context.space, "miniapp::test::blocks", plan.layout().size());
    plan.potential_matrix(constant(kinetic ? 0 : 1), blocks, constant(kinetic ? 0.5 : 0));
    const Numbers expected = to_host(blocks);
    const Numbers matrix =
        evaluate(make(kinetic ? TwoCentreTerms::Operator::kinetic : TwoCentreTerms::Operator::overlap));
    Numbers actual;
    for (const auto& [row, column] : {std::pair(0, 0), {0, orbitals}, {orbitals, orbitals}}) {
      for (int n = 0; n < orbitals * orbitals; ++n)
        actual.push_back(matrix[(row + n / orbitals) * order + column + n % orbitals]);
    }
    EXPECT_LT(relative_error(actual, expected), 1e-7);
  }
}

TEST_F(TwoCentreIntegrals, HaveTheGradientsOfFiniteDifferences) {
  TwoCentre integrals = make(TwoCentreTerms::Operator::kinetic);
  const Numbers weights = Dice(1).numbers(order * order);
  const auto on_device = to_device<double>(weights);
  Derivatives derivatives{std::vector<Vector3>(2)};
  integrals.add_derivatives(Matrix(on_device.data(), order, order), derivatives);

  const auto slope = [&](const std::function<void(Structure&, double)>& change) {
    double sum = 0;
    for (const double step : {1e-5, -1e-5}) {
      Structure moved = model.structure;
      change(moved, step);
      integrals.place_atoms(moved);
      const Numbers matrix = evaluate(integrals);
      sum += std::inner_product(matrix.begin(), matrix.end(), weights.begin(), 0.0) / (2 * step);
    }
    return sum;
  };
  EXPECT_NEAR(derivatives.by_position[1][2],
              slope([](Structure& s, double step) { s.atoms[1].position[2] += step; }), 1e-7);
  const auto shear = [](Structure& s, double step) {
    for (Vector3& row : s.cell) row[0] += step * row[2];
    for (Atom& atom : s.atoms) atom.position[0] += step * atom.position[2];
  };
  EXPECT_NEAR(derivatives.by_strain[2], slope(shear), 1e-7);
}

}  // namespace
}  // namespace miniapp::test
