// Every form is compared, coefficient by coefficient, with a direct convolution in reciprocal space.

#include "miniapp/local_hamiltonian.hpp"

#include "comm/collectives.hpp"
#include "math/radices.hpp"
#include "math/wave_shares.hpp"
#include "support.hpp"
#include "workloads/local_hamiltonian/band_checks.hpp"

namespace miniapp::test {
namespace {

using direct::Complex;
using workloads::HostBands;
using Formula = std::function<Complex(int band, int g)>;

Numbers reals_of(const std::vector<Complex>& values) {
  return {reinterpret_cast<const double*>(values.data()),
          reinterpret_cast<const double*>(values.data() + values.size())};
}

template <class Real>
constexpr double tolerance = std::is_same_v<Real, float> ? 1e-5 : 1e-12;

struct Field {
  Field(Dice& dice, GridShape grid)
      : values(dice.numbers(point_count(grid))), spectrum(values, grid, {1, 1, 1}) {}

  Numbers values;
  direct::Spectrum spectrum;
};

/// The greatest cutoff for which a grid is large enough, or nearly.
double cutoff_for(const Cell& cell, GridShape grid) {
  double radius = INFINITY;
  for (int a = 0; a < 3; ++a)
    radius = std::min(radius,
                      ((grid[a] + 1) / 2 - 0.01) * pi / norm(cell[a]));  // NOLINT(bugprone-integer-division)
  return radius * radius / 2;
}

/// Random bands and fields in a random cell, and what each form should make of them.
class Problem {
 public:
  Problem(GridShape grid, int band_count, bool real)
      : m_dice(point_count(grid)),
        m_waves(make_waves(grid, real)),
        m_bands{m_waves, {}, 0, band_count},
        m_v(m_dice, grid),
        m_bx(m_dice, grid),
        m_by(m_dice, grid),
        m_bz(m_dice, grid) {
    for (int n = 0; n < band_count * m_waves.size(); ++n) {
      const bool origin = real && m_waves.miller()[n % m_waves.size()] == PlaneWaves::Miller{};
      const double imaginary = origin ? 0 : m_dice.between(-1, 1);
      m_bands.coefficients.emplace_back(m_dice.between(-1, 1), imaginary);
    }
  }

  template <class Real>
  void expect_apply(Variant variant, const std::vector<Context>& ranks = {{}}) {
    const Arrays<Real> a(*this);
    for (const Context& context : ranks)
      LocalHamiltonian<Real>(context, m_waves, m_bands.count, variant).apply(a.v, a.in, a.out);
    expect<Real>("apply", a.out, [&](int b, int g) { return kinetic(b, g) + convolve(m_v, b, g); });
  }

  template <class Real>
  void expect_every_form(Variant variant, const Context& context) {
    const Arrays<Real> a(*this);
    LocalHamiltonian<Real> plan(context, m_waves, m_bands.count, variant);
    expect_apply<Real>(variant, {context});
    plan.apply_potential(a.v, a.in, a.out);
    expect<Real>("potential", a.out, [&](int b, int g) { return convolve(m_v, b, g); });
    plan.apply_collinear(a.v, a.bz, -1, a.in, a.out);
    expect<Real>("collinear", a.out,
                 [&](int b, int g) { return kinetic(b, g) + convolve(m_v, b, g) - convolve(m_bz, b, g); });
    expect_density(plan, a);
    if (m_waves.real()) return expect_subspace(plan, a);

    const auto overlap = poisoned<Kokkos::complex<Real>**>(m_bands.count, m_waves.size());
    plan.apply_interstitial(a.v, a.bx, a.in, a.out, overlap, a.by);
    expect<Real>("overlap", overlap, [&](int b, int g) { return convolve(m_bx, b, g); });
    expect<Real>("interstitial", a.out, [&](int b, int g) {
      Complex sum = convolve(m_v, b, g);
      for (int axis = 0; axis < 3; ++axis)
        sum += m_waves.wave_vector(m_waves.miller()[g])[axis] / 2 * convolve(m_by, b, g, axis);
      return sum;
    });
    expect_subspace(plan, a);

    const int rows = m_bands.count / 2 * 2;
    const typename LocalHamiltonian<Real>::Output out(a.out.data(), rows, m_waves.size());
    plan.apply_spinors(a.v, {a.bx, a.by, a.bz},
                       typename LocalHamiltonian<Real>::Input(a.in.data(), rows, m_waves.size()), out);
    expect<Real>("spinors", out, [&](int row, int g) {
      const Complex i(0, 1);
      if (row % 2 == 0)
        return kinetic(row, g) + convolve(m_v, row, g) + convolve(m_bz, row, g) + convolve(m_bx, row + 1, g) -
               i * convolve(m_by, row + 1, g);
      return kinetic(row, g) + convolve(m_v, row, g) - convolve(m_bz, row, g) + convolve(m_bx, row - 1, g) +
             i * convolve(m_by, row - 1, g);
    });
  }

  /// The rank is given only its own bands, waves and planes.
  void expect_own_part(const Context& context, int members, Variant variant) const {
    const BandGroups groups(context.communicator, members);
    const PlaneWaves waves =
        share_of(m_waves.cell(), m_waves.grid(), m_waves.real(), {groups.within.rank, members});
    const Range rows = groups.across.share(m_bands.count), planes = groups.within.share(waves.grid()[0]);
    std::vector<Complex> own, expected, expected_matrix;
    for (auto b = static_cast<int>(rows.begin); b < rows.end; ++b) {
      std::vector<Complex> result(m_waves.size());
      for (int g = 0; g < m_waves.size(); ++g) result[g] = kinetic(b, g) + convolve(m_v, b, g);
      for (const int g : numbers_in_whole(waves)) {
        own.push_back(m_bands[b][g]);
        expected.push_back(result[g]);
      }
      for (int a = 0; a < m_bands.count; ++a)
        expected_matrix.push_back(direct::inner_product(m_waves, m_bands[a], result));
    }

    using Plan = LocalHamiltonian<double>;
    const std::int64_t plane = std::int64_t{waves.grid()[1]} * waves.grid()[2];
    const auto v = to_device<double>(
        Numbers(m_v.values.begin() + planes.begin * plane, m_v.values.begin() + planes.end * plane));
    const auto storage = to_device<Plan::Complex>(own);
    const Plan::Output in(storage.data(), rows.size(), waves.size()),
        out = poisoned<Plan::Complex**>(rows.size(), waves.size());
    const Plan::Matrix matrix("test::matrix", m_bands.count, rows.size());
    Plan plan(context, groups, waves, in.extent_int(0), variant);
    plan.apply(v, in, out);
    plan.subspace_matrix(in, out, matrix);
    EXPECT_LE(relative_error(reals_of(fetch(out).coefficients), reals_of(expected)), tolerance<double>);
    EXPECT_LE(relative_error(reals_of(fetch(matrix).coefficients), reals_of(expected_matrix)),
              tolerance<double>);
  }

 private:
  template <class Real>
  struct Arrays {
    explicit Arrays(const Problem& p)
        : v(to_device<Real>(p.m_v.values)),
          bx(to_device<Real>(p.m_bx.values)),
          by(to_device<Real>(p.m_by.values)),
          bz(to_device<Real>(p.m_bz.values)),
          storage(
              to_device<Kokkos::complex<Real>>(converted<Kokkos::complex<double>>(p.m_bands.coefficients))),
          in(storage.data(), p.m_bands.count, p.m_waves.size()),
          out(poisoned<Kokkos::complex<Real>**>(p.m_bands.count, p.m_waves.size())) {}

    View<Real*> v, bx, by, bz;
    View<Kokkos::complex<Real>*> storage;
    View<Kokkos::complex<Real>**> in, out;
  };

  PlaneWaves make_waves(GridShape grid, bool real) {
    // The cell is in proportion to the grid, so that the sphere fills every axis. Large, it keeps T near V.
    const Cell cell = m_dice.cell({1.0 * grid[0], 1.0 * grid[1], 1.0 * grid[2]});
    if (!real) m_k = m_dice.vector(1.5);
    return share_of(cell, grid, real, {0, 1});
  }
  PlaneWaves share_of(const Cell& cell, GridShape grid, bool real, PlaneWaves::Share share) const {
    return real ? PlaneWaves::gamma(cell, grid, cutoff_for(cell, grid), share)
                : PlaneWaves(cell, grid, cutoff_for(cell, grid), m_k, share);
  }

  Complex kinetic(int band, int g) const {
    return std::pow(norm(m_waves.wave_vector(m_waves.miller()[g])), 2) / 2 * m_bands[band][g];
  }
  Complex convolve(const Field& field, int band, int g, int axis = -1) const {
    return field.spectrum.convolve(m_waves, m_bands[band], m_waves.miller()[g], axis);
  }

  template <class Array>
  HostBands fetch(const Array& bands) const {
    return {m_waves, converted<Complex>(download(ExecutionSpace(), bands))};
  }

  /// The formula is only evaluated the first time that its name is seen.
  template <class Real>
  void expect(const std::string& name, const View<Kokkos::complex<Real>**>& out, const Formula& formula) {
    auto& expected = m_expected[name];
    for (auto n = static_cast<int>(expected.size()); n < std::ssize(out); ++n)
      expected.push_back(formula(n / m_waves.size(), n % m_waves.size()));
    EXPECT_LE(relative_error(reals_of(fetch(out).coefficients), reals_of(expected)), tolerance<Real>) << name;
  }

  template <class Real>
  void expect_density(LocalHamiltonian<Real>& plan, const Arrays<Real>& a) {
    Numbers occupations(m_bands.count);
    Numbers expected(m_v.values.size());
    for (int band = 0; band < m_bands.count; ++band) {
      occupations[band] = 0.5 * (band % 5);
      for (std::size_t p = 0; p < expected.size(); ++p) {
        expected[p] += occupations[band] *
                       std::norm(direct::amplitude(m_waves, m_bands[band], point_at(m_waves.grid(), p))) /
                       volume(m_waves.cell());
      }
    }
    const auto rho = poisoned<Real*>(expected.size());
    plan.density(to_device<Real>(occupations), a.in, rho);
    EXPECT_LE(relative_error(to_host(rho), expected), tolerance<Real>) << "density";
  }

  template <class Real>
  void expect_subspace(LocalHamiltonian<Real>& plan, const Arrays<Real>& a) {
    const typename LocalHamiltonian<Real>::Matrix matrix("test::matrix", m_bands.count, m_bands.count);
    harness::Output(matrix).poison(ExecutionSpace());
    plan.subspace_matrix(a.in, a.out, matrix);
    const HostBands out = fetch(a.out);
    HostBands expected{m_waves, {}};
    for (int n = 0; n < std::ssize(matrix); ++n) {
      expected.coefficients.push_back(
          direct::inner_product(m_waves, m_bands[n % m_bands.count], out[n / m_bands.count]));
    }
    EXPECT_LE(relative_error(reals_of(fetch(matrix).coefficients), reals_of(expected.coefficients)),
              tolerance<Real>)
        << "subspace";
  }

  Dice m_dice;
  Vector3 m_k = {};
  PlaneWaves m_waves;
  HostBands m_bands;
  Field m_v, m_bx, m_by, m_bz;
  std::map<std::string, std::vector<Complex>> m_expected;
};

TEST(LocalHamiltonian, EveryFormMatchesADirectConvolution) {
  // Batches of four slots leave the last one short.
  const Context context = context_with({{"local_hamiltonian.batch_slots", 4}});
  for (const auto& [grid, bands] :
       {std::pair{GridShape{12, 16, 18}, 11}, {{15, 9, 25}, 3}, {{13, 11, 14}, 4}}) {
    for (const bool real : {false, true}) {
      SCOPED_TRACE(text(grid[0], " x ", grid[1], " x ", grid[2], real ? " real" : " complex"));
      Problem problem(grid, bands, real);
      for_each_variant([&](Variant variant) {
        problem.expect_every_form<double>(variant, context);
        problem.expect_every_form<float>(variant, context);
      });
    }
  }
}

TEST(LocalHamiltonian, EveryLengthWorksAlongEveryAxis) {
  // The longer lengths are all those up to 360 with factors 2, 3, 5 and 7, and the last that is fused.
  std::vector<int> lengths{4, 6, 9, 10, 16, 21, 25, 36, 512};
  for (int length = 48; length <= 360; ++length) {
    int rest = length;
    for (const int factor : {2, 3, 5, 7}) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) lengths.push_back(length);
  }
  for (const int length : lengths) {
    EXPECT_TRUE(radices_of(length)) << length;
    for (int axis = 0; axis < 3; ++axis) {
      GridShape grid{4, 4, 4};
      grid[axis] = length;
      SCOPED_TRACE(text("length ", length, " on axis ", axis));
      Problem problem(grid, 2, length % 2 == axis % 2);
      for_each_variant([&](Variant variant) { problem.expect_apply<double>(variant); });
    }
  }
}

TEST(LocalHamiltonian, EveryFormWorksWithEachRadixAndEachPath) {
  // Axis 1 has each radix in turn, and then each middle one. A length of 11 or 13 is left to the library.
  std::vector<GridShape> grids{{6, 6, 125}, {147, 4, 6}, {13, 6, 8}, {8, 11, 6}, {6, 8, 13}};
  for (const int length :
       {4, 9, 16, 25, 36, 49, 64, 81, 100, 144, 196, 225, 256, 162, 200, 189, 250, 343, 384})
    grids.push_back({4, length, 4});
  for (const GridShape grid : grids) {
    for (const bool real : {false, true}) {
      SCOPED_TRACE(text(grid[0], " x ", grid[1], " x ", grid[2], real ? " real" : " complex"));
      Problem problem(grid, 3, real);
      problem.expect_every_form<double>(Variant::best, {});
      problem.expect_every_form<float>(Variant::best, {});
    }
  }
}

TEST(LocalHamiltonian, TheSizeOfATeamChangesNothing) {
  if (on_host) GTEST_SKIP() << "a CPU has no teams";
  for (const bool real : {false, true}) {
    Problem problem({12, 20, 18}, 3, real);
    for (const auto& [lines, threads] : {std::pair{2, 128}, {32, 256}}) {
      problem.expect_every_form<double>(Variant::best,
                                        context_with({{"local_hamiltonian.team_lines", lines},
                                                      {"local_hamiltonian.plane_threads", threads}}));
    }
  }
}

TEST(LocalHamiltonian, TheChecksSpectrumIsTheDefinition) {
  const GridShape grid{12, 7, 45};
  Dice dice(1);
  const Field field(dice, grid);
  const Cell cell{{{12, 0, 0}, {0, 7, 0}, {0, 0, 45}}};
  const PlaneWaves waves(cell, grid, cutoff_for(cell, grid));
  std::vector<Complex> constant(waves.size());
  constant[find_wave(waves, {})] = 1;
  for (const PlaneWaves::Miller& g : waves.miller()) {
    Complex sum = 0;
    for (std::int64_t n = 0; n < point_count(grid); ++n) {
      const GridShape at = point_at(grid, n);
      sum +=
          field.values[n] * std::polar(1.0, -2 * pi *
                                                (1.0 * g[0] * at[0] / grid[0] + 1.0 * g[1] * at[1] / grid[1] +
                                                 1.0 * g[2] * at[2] / grid[2]));
    }
    EXPECT_LE(
        std::abs(field.spectrum.convolve(waves, constant, g) - sum / static_cast<double>(point_count(grid))),
        1e-15);
  }
}

TEST(LocalHamiltonian, RanksShareTheBands) {
  for (const bool real : {false, true}) {
    Problem problem({10, 12, 9}, 3, real);
    const std::vector ranks{context_of_rank(0, 4), context_of_rank(1, 4), context_of_rank(2, 4),
                            context_of_rank(3, 4)};
    for_each_variant([&](Variant variant) { problem.expect_apply<double>(variant, ranks); });
  }
}

TEST(LocalHamiltonian, AnyNumberOfBandsFillsTheLanes) {
  for (const int bands : {1, 2, 4, 8, 32, 64}) {
    SCOPED_TRACE(text(bands, " bands"));
    Problem problem({9, 6, 8}, bands, false);
    problem.expect_apply<double>(Variant::portable);
    problem.expect_apply<float>(Variant::portable);
  }
}

TEST(LocalHamiltonianOnRanks, GroupsDivideTheBandsAndTheirMembersTheWavesAndPlanes) {
  const Context context{ExecutionSpace(), communicator_of(join_ranks())};
  context.launch->set("dense.panel_elements", 10);
  // The second grid leaves some members with no stick, and the third some with no plane.
  for (const auto& [grid, bands] : {std::pair{GridShape{10, 12, 9}, 5}, {{12, 4, 4}, 2}, {{2, 7, 11}, 1}}) {
    for (const bool real : {false, true}) {
      const Problem problem(grid, bands, real);
      for (int members = 1; members <= context.communicator.size; ++members) {
        if (context.communicator.size % members != 0) continue;
        SCOPED_TRACE(text(grid[0], " planes, ", members, " members", real ? ", real" : ""));
        for_each_variant([&](Variant variant) { problem.expect_own_part(context, members, variant); });
      }
    }
  }
}

TEST(LocalHamiltonian, TheSphereHasAsManyWavesAsAbacusCounts) {
  // The density sphere of a triclinic cell, for which ABACUS 3.8.1 reports 115349 plane waves at 200 Ha.
  const Cell cell{{{9.637603235591, 0.377945224925, -0.283458918694},
                   {2.078698737088, 9.070685398204, 0.566917837388},
                   {-1.322808287238, 1.700753512163, 10.015548460517}}};
  EXPECT_EQ(PlaneWaves(cell, {150, 150, 150}, 200).size(), 115349);
  EXPECT_EQ(PlaneWaves::gamma(cell, {150, 150, 150}, 200).size(), (115349 + 1) / 2);
}

TEST(LocalHamiltonian, BadArgumentsAreRefusedByName) {
  const Cell cell{{{12, 0, 0}, {0, 12, 0}, {0, 0, 6}}};
  EXPECT_TRUE(refuses([&] { PlaneWaves(cell, {64, 58, 64}, 30); }, "needs at least 59 x 59 x 29"));
  const auto waves = PlaneWaves::gamma(cell, {8, 8, 8}, 0.4);
  EXPECT_TRUE(
      refuses([&] { LocalHamiltonian<double>({}, PlaneWaves::gamma(cell, {8, 8, 8}, 0.4, {1, 2}), 2); },
              "not this rank's share"));
  EXPECT_TRUE(refuses([&] { BandGroups({0, 4}, 3); }, "cannot form band groups of 3"));
  EXPECT_TRUE(refuses([&] { BandGroups({0, 4}, 2); }, "need a transport"));
  LocalHamiltonian<double> plan({}, waves, 2);
  const auto v = poisoned<double*>(512);
  const auto in = poisoned<Kokkos::complex<double>**>(2, waves.size());
  const auto out = poisoned<Kokkos::complex<double>**>(2, waves.size());
  EXPECT_TRUE(refuses([&] { plan.apply(v, in, in); }, "overlaps"));
  EXPECT_TRUE(refuses([&] { plan.apply(poisoned<double*>(511), in, out); }, "511 values"));
  EXPECT_TRUE(refuses([&] { plan.apply_spinors(v, {v, v, v}, in, out); }, "Gamma"));
}

}  // namespace
}  // namespace miniapp::test
