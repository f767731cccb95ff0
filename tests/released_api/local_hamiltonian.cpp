// In a cube of side 2 pi, G is its Miller indices. A field c + 2 a cos(x) then couples each plane wave to
// itself by c, and to its two neighbours along x by a, so the answers need no transform.

#include <miniapp/local_hamiltonian.hpp>
#include <miniapp/plane_waves.hpp>

#include <algorithm>

#include "support.hpp"

namespace released::local_hamiltonian {

using miniapp::Context;
using miniapp::InputError;
using miniapp::LocalHamiltonian;
using miniapp::PlaneWaves;
using miniapp::Vector3;
using Miller = PlaneWaves::Miller;

constexpr double side = 2 * pi, cutoff = 2.2;
constexpr miniapp::Cell cube{{{side, 0, 0}, {0, side, 0}, {0, 0, side}}};
constexpr miniapp::GridShape grid{9, 10, 12};
constexpr int points = grid[0] * grid[1] * grid[2];
constexpr int bands = 4;
constexpr Vector3 k_point{0.25, 0, -0.125};
/// No Miller index within the cutoff is larger.
constexpr int reach = 2;

static_assert(std::is_same_v<Miller, std::array<int, 3>>);

Vector3 position_of(int point) {
  const std::array index{point / (grid[1] * grid[2]), point / grid[2] % grid[1], point % grid[2]};
  return {side * index[0] / grid[0], side * index[1] / grid[1], side * index[2] / grid[2]};
}

struct Cosine {
  double mean, amplitude;
  int axis;
};
constexpr Cosine v{0.3, 0.2, 0}, bx{0.1, -0.15, 1}, by{-0.2, 0.05, 2}, bz{0.4, 0.1, 1};
constexpr Cosine step{0.5, 0.2, 2}, inverse_mass{0.9, 0.1, 0};

/// These bands are known in closed form, at any k-point.
struct Bands {
  Vector3 k;

  double kinetic(const Miller& g) const {
    return (std::pow(g[0] + k[0], 2) + std::pow(g[1] + k[1], 2) + std::pow(g[2] + k[2], 2)) / 2;
  }

  /// Lists every G within the cutoff, in ascending order.
  std::vector<Miller> sphere() const {
    std::vector<Miller> inside;
    for (int i = -reach; i <= reach; ++i) {
      for (int j = -reach; j <= reach; ++j) {
        for (int l = -reach; l <= reach; ++l) {
          if (kinetic({i, j, l}) <= cutoff) inside.push_back({i, j, l});
        }
      }
    }
    return inside;
  }

  /// The modulus is even in G and the phase is odd, so a band at the Gamma point is real.
  Complex phi(int band, const Miller& g) const {
    if (kinetic(g) > cutoff) return 0;
    return std::polar(1 / (1 + band * kinetic(g)), (band + 1) * (0.3 * g[0] + 0.5 * g[1] - 0.7 * g[2]));
  }

  /// Gives F[field phi], or with an axis F[field (G + k)_axis phi].
  Complex times(const Cosine& field, int band, const Miller& g, int axis = -1) const {
    Complex sum = 0;
    for (const int offset : {-1, 0, 1}) {
      Miller from = g;
      from[field.axis] += offset;
      const double momentum = axis < 0 ? 1 : from[axis] + k[axis];
      sum += (offset == 0 ? field.mean : field.amplitude) * momentum * phi(band, from);
    }
    return sum;
  }

  Complex hamiltonian(int band, const Miller& g) const {
    return kinetic(g) * phi(band, g) + times(v, band, g);
  }
};

template <class Real>
class Problem {
  using Plan = LocalHamiltonian<Real>;
  using Field = typename Plan::Field;
  using Input = typename Plan::Input;
  using Output = typename Plan::Output;
  using Matrix = typename Plan::Matrix;
  using Coefficient = typename Plan::Complex;
  static_assert(std::is_same_v<Coefficient, Kokkos::complex<Real>> &&
                std::is_same_v<Field, View<const Real*>>);
  static_assert(std::is_same_v<Input, View<const Coefficient**>> &&
                std::is_same_v<Output, View<Coefficient**>>);
  static_assert(std::is_same_v<typename Matrix::array_layout, Kokkos::LayoutLeft>);

 public:
  Problem(const PlaneWaves& waves, Vector3 k)
      : m_waves(waves), m_bands{k}, m_out("out", bands, waves.size()) {
    std::vector<Coefficient> coefficients;
    for (int band = 0; band < bands; ++band) {
      for (const Miller& g : waves.miller()) {
        const std::complex<Real> value(m_bands.phi(band, g));
        coefficients.emplace_back(value.real(), value.imag());
      }
    }
    m_in = upload<Coefficient**>(coefficients, bands, waves.size());
  }

  void check(Plan plan) const {
    check_scalar_forms(plan);
    check_density(plan);
    check_subspace(plan);
    if (m_waves.real()) {
      expect_throw<InputError>([&] { check_spinors(plan); }, "a spinor of real bands");
    } else {
      check_spinors(plan);
      check_interstitial(plan);
    }
  }

  void check_second_rank() const {
    Kokkos::deep_copy(m_out, m_in);
    Plan(one_of_two(1), m_waves, bands).apply(field(v), m_in, m_out);
    expect_bands(m_out, "the second rank's bands alone", [&](int band, const Miller& g) {
      return band < bands / 2 ? m_bands.phi(band, g) : m_bands.hamiltonian(band, g);
    });
  }

 private:
  static Field field(const Cosine& cosine) {
    Numbers values;
    for (int point = 0; point < points; ++point)
      values.push_back(cosine.mean + 2 * cosine.amplitude * std::cos(position_of(point)[cosine.axis]));
    return upload<Real*>(values, points);
  }

  template <class Element>
  void expect_bands(const Output& found, const std::string& what, const Element& element) const {
    Numbers expected;
    for (int band = 0; band < bands; ++band) {
      for (const Miller& g : m_waves.miller()) append(expected, element(band, g));
    }
    expect_near(numbers_of(found), expected, rounding<Real>, what);
  }

  void check_scalar_forms(Plan& plan) const {
    plan.apply(field(v), m_in, m_out);
    expect_bands(m_out, "apply", [&](int band, const Miller& g) { return m_bands.hamiltonian(band, g); });
    plan.apply_potential(field(v), m_in, m_out);
    expect_bands(m_out, "apply_potential",
                 [&](int band, const Miller& g) { return m_bands.times(v, band, g); });
    for (const int spin : {+1, -1}) {
      plan.apply_collinear(field(v), field(bz), spin, m_in, m_out);
      expect_bands(m_out, "apply_collinear", [&](int band, const Miller& g) {
        return m_bands.hamiltonian(band, g) + Complex(spin) * m_bands.times(bz, band, g);
      });
    }
    expect_throw<InputError>([&] { plan.apply(field(v), m_out, m_out); }, "an output that is the input");
  }

  void check_spinors(Plan& plan) const {
    plan.apply_spinors(field(v), {field(bx), field(by), field(bz)}, m_in, m_out);
    expect_bands(m_out, "apply_spinors", [&](int row, const Miller& g) {
      const int spin = row % 2 == 0 ? 1 : -1, other = row + spin;
      return m_bands.hamiltonian(row, g) + Complex(spin) * m_bands.times(bz, row, g) +
             m_bands.times(bx, other, g) - Complex(0, spin) * m_bands.times(by, other, g);
    });
  }

  void check_interstitial(Plan& plan) const {
    const Output overlap("overlap", bands, m_waves.size());
    const auto compare = [&](const Cosine& weight, const std::string& form) {
      expect_bands(overlap, form + " overlap",
                   [&](int band, const Miller& g) { return m_bands.times(step, band, g); });
      expect_bands(m_out, form + " Hamiltonian", [&](int band, const Miller& g) {
        Complex sum = m_bands.times(v, band, g);
        for (int a = 0; a < 3; ++a) sum += (g[a] + m_bands.k[a]) / 2 * m_bands.times(weight, band, g, a);
        return sum;
      });
    };
    plan.apply_interstitial(field(v), field(step), m_in, m_out, overlap);
    compare(step, "the interstitial");
    plan.apply_interstitial(field(v), field(step), m_in, m_out, overlap, field(inverse_mass));
    compare(inverse_mass, "the scalar-relativistic");
  }

  void check_density(Plan& plan) const {
    const Numbers occupations{2, 1, 0, 0.5};
    const std::vector<Miller> sphere = m_bands.sphere();
    Numbers expected(points);
    for (int band = 0; band < bands; ++band) {
      std::vector<Complex> values(points);
      for (const Miller& g : sphere) {
        const Complex coefficient = m_bands.phi(band, g);
        for (int point = 0; point < points; ++point) {
          const Vector3 r = position_of(point);
          values[point] += coefficient * std::polar(1.0, g[0] * r[0] + g[1] * r[1] + g[2] * r[2]);
        }
      }
      for (int point = 0; point < points; ++point)
        expected[point] += occupations[band] * std::norm(values[point]) / (side * side * side);
    }
    const View<Real*> rho("rho", points);
    plan.density(upload<Real*>(occupations, bands), m_in, rho);
    expect_near(numbers_of(rho), expected, rounding<Real>, "the density");
  }

  void check_subspace(Plan& plan) const {
    Numbers expected;
    for (int right = 0; right < bands; ++right) {
      for (int left = 0; left < bands; ++left) {
        Complex sum = 0;
        for (const Miller& g : m_bands.sphere())
          sum += std::conj(m_bands.phi(left, g)) * m_bands.hamiltonian(right, g);
        append(expected, sum);
      }
    }
    const Matrix matrix("matrix", bands, bands);
    plan.apply(field(v), m_in, m_out);
    plan.subspace_matrix(m_in, m_out, matrix);
    expect_near(numbers_of(matrix), expected, rounding<Real>, "the subspace matrix");
  }

  PlaneWaves m_waves;
  Bands m_bands;
  Input m_in;
  Output m_out;
};

template <class Real>
void check_plans(const PlaneWaves& waves, Vector3 k) {
  const std::string family = waves.real() ? "local Hamiltonian at Gamma" : "local Hamiltonian";
  const Context context;
  const Problem<Real> problem(waves, k);
  for (const Variant variant : all_variants) {
    subject = name_of<Real>(family, variant);
    const LocalHamiltonian<Real> plan(context, waves, bands, variant);
    expect_variant(variant, plan.variant());
    expect_variant(variant, plan.unfused_variant());
    problem.check(plan);
  }
  subject = name_of<Real>(family + " by default, planned for one band", Variant::best);
  const LocalHamiltonian<Real> plan(context, waves, 1);
  expect_variant(Variant::best, plan.variant());
  problem.check(plan);
  problem.check_second_rank();
}

void check_waves(const PlaneWaves& waves, const PlaneWaves& gamma) {
  expect(waves.cell() == cube && waves.grid() == grid, "the waves keep their cell and grid");
  expect(!waves.real() && gamma.real(), "only Gamma-point bands are real");
  expect(waves.miller() == Bands{k_point}.sphere(), "the waves at a k-point");
  const Vector3 q = waves.wave_vector({1, -2, 0});
  expect_near({q[0], q[1], q[2]}, {1 + k_point[0], -2, k_point[2]}, rounding<double>, "a wave vector");

  // The shells G^2 = 0, 1, 2, 3 and 4 lie within the cutoff.
  expect(PlaneWaves(cube, grid, cutoff).size() == 1 + 6 + 12 + 8 + 6, "k is zero by default");
  std::vector<Miller> half = Bands{}.sphere();
  std::erase_if(half, [](const Miller& g) { return (g[2] != 0 ? g[2] : g[1] != 0 ? g[1] : g[0]) < 0; });
  expect(gamma.miller() == half, "the waves at the Gamma point");
  expect_throw<InputError>([] { PlaneWaves(cube, {8, 10, 12}, cutoff); }, "a grid that would alias");
}

}  // namespace released::local_hamiltonian

void released::check_local_hamiltonian() {
  using namespace local_hamiltonian;
  subject = "plane waves";
  const PlaneWaves waves(cube, grid, cutoff, k_point), gamma = PlaneWaves::gamma(cube, grid, cutoff);
  check_waves(waves, gamma);
  check_plans<float>(waves, k_point);
  check_plans<double>(waves, k_point);
  check_plans<float>(gamma, {});
  check_plans<double>(gamma, {});
}
