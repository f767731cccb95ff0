// The operators against plain loops over a whole lattice on the host. The OnRanks suites hold on any number
// of ranks.

#include <numeric>

#include "comm/collectives.hpp"
#include "kernels/covariant_derivative/detail/fields.hpp"
#include "kernels/covariant_derivative/detail/rank_grid.hpp"
#include "support.hpp"
#include "workloads/covariant_derivative/problem.hpp"

namespace miniapp::test {
namespace {

using Complex = std::complex<double>;
using Matrix = std::array<std::array<Complex, 3>, 3>;
using Field = std::vector<Complex>;  ///< [site][spin][colour]

Matrix operator*(const Matrix& a, const Matrix& b) {
  Matrix product{};
  for (int i = 0; i < 27; ++i) product[i / 9][i % 3] += a[i / 9][i / 3 % 3] * b[i / 3 % 3][i % 3];
  return product;
}

Matrix dagger(const Matrix& a) {
  Matrix result;
  for (int i = 0; i < 9; ++i) result[i / 3][i % 3] = conj(a[i % 3][i / 3]);
  return result;
}

constexpr Matrix unit{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

/// A product of rotations in the three planes of colour.
Matrix random_su3(Dice& dice, double largest_angle = pi) {
  Matrix product = unit;
  for (int i = 0; i < 3; ++i) {
    const int j = (i + 1) % 3;
    const double angle = dice.between(0.1, 0.4) * largest_angle;
    Matrix rotation = unit;
    rotation[i][i] = std::polar(std::cos(angle), dice.between(-pi, pi));
    rotation[i][j] = std::polar(std::sin(angle), dice.between(-pi, pi));
    rotation[j][i] = -conj(rotation[i][j]);
    rotation[j][j] = conj(rotation[i][i]);
    product = product * rotation;
  }
  return product;
}

Complex inner(const Field& a, const Field& b) {
  Complex sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += conj(a[i]) * b[i];
  return sum;
}

double l2_error(Field actual, const Field& expected) {
  for (std::size_t i = 0; i < actual.size(); ++i) actual[i] -= expected[i];
  return std::sqrt(inner(actual, actual).real() / inner(expected, expected).real());
}

/// Links on the host, and the operators as their definitions state them.
struct Configuration {
  GaugeLattice lattice;
  int spins = 4;
  int sites = static_cast<int>(Domain{{}, lattice.extents}.sites());
  std::vector<Matrix> links = std::vector(4 * sites, unit);

  void randomise(Dice& dice) {
    std::ranges::generate(links, [&] { return random_su3(dice); });
  }

  Field random_field(Dice& dice) const {
    Field field(3 * spins * sites);
    for (Complex& value : field) value = {dice.between(-1, 1), dice.between(-1, 1)};
    return field;
  }

  int stride(int axis) const {
    return std::accumulate(lattice.extents.begin(), lattice.extents.begin() + axis, 1, std::multiplies());
  }
  int coordinate(int site, int axis) const { return site / stride(axis) % lattice.extents[axis]; }
  int neighbour(int site, int axis, int step) const {
    return site + stride(axis) *
                      (wrap(coordinate(site, axis) + step, lattice.extents[axis]) - coordinate(site, axis));
  }

  /// out(site) += factor matrix in(from)
  void add(Field& out, int site, double factor, const Matrix& matrix, const Field& in, int from) const {
    for (int i = 0; i < 9 * spins; ++i)
      out[3 * spins * site + i / 3] +=
          factor * matrix[i / 3 % 3][i % 3] * in[3 * (spins * from + i / 9) + i % 3];
  }

  void add_shift(Field& out, int direction, const Field& in) const {
    const int axis = direction % 4;
    for (int site = 0; site < sites; ++site) {
      const int ahead = neighbour(site, axis, 1);
      const double sign = lattice.antiperiodic && axis == 3 && ahead < site ? -1 : 1;
      const Matrix& link = links[4 * site + axis];
      direction < 4 ? add(out, site, sign, link, in, ahead) : add(out, ahead, sign, dagger(link), in, site);
    }
  }

  Field times(const std::vector<Matrix>& matrices, const Field& in) const {
    Field out(in.size());
    for (int site = 0; site < sites; ++site) add(out, site, 1, matrices[site], in, site);
    return out;
  }
};

constexpr int laplacian = 8;

/// The library's operators on whole fields, over however many ranks the context has.
struct Operators {
  Context context;
  const Configuration& given;
  Storage storage = Storage::float64;
  int reals = 18;
  Variant variant = Variant::best;
  int sides = 1;  ///< Side n has the field times n + 1, and the result is that of `side`, divided again.
  int side = 0;

  GaugeField links() const {
    const auto* first = reinterpret_cast<const double*>(given.links.data());
    return workloads::GaugeProblem{given.lattice, given.lattice.extents, {first, first + 72 * given.sites}}
        .links(context, storage, reals);
  }
  SpinorField field() const { return {context, given.lattice, storage, given.spins, sides}; }

  Field operator()(int direction, const Field& values) const {
    const Domain own = domain_of(given.lattice, context.communicator.rank, context.communicator.size);
    const int width = 6 * given.spins;
    std::vector<int> places;
    for (int i = 0; i < width * given.sites; ++i) {
      bool inside = true;
      for (int axis = 0; axis < 4; ++axis) {
        const int offset = given.coordinate(i / width, axis) - own.origin[axis];
        inside = inside && offset >= 0 && offset < own.extents[axis];
      }
      if (inside) places.push_back(i);
    }
    Numbers part, whole(width * given.sites);
    for (const int place : places) part.push_back(reinterpret_cast<const double*>(values.data())[place]);
    const auto buffer = to_device<double>(part);
    const View<double**> rows(buffer.data(), own.sites(), width);

    SpinorField in = field(), out = field();
    for (int n = 0; n < sides; ++n) {
      const auto multiple = to_device<double>(harness::scaled(part, n + 1));
      in.right_hand_side(n).write(View<double**>(multiple.data(), own.sites(), width));
      context.space.fence("test::write");
    }
    harness::Output(out.bytes()).poison(context.space);
    direction == laplacian
        ? GaugeLaplacian(context, links(), given.spins, variant, sides).apply(in, out)
        : CovariantShift(context, links(), given.spins, variant, sides).apply(direction, in, out);
    out.right_hand_side(side).read(rows);
    part = harness::scaled(to_host(buffer), 1.0 / (side + 1));
    for (std::size_t i = 0; i < places.size(); ++i) whole[places[i]] = part[i];
    sum_over_ranks(context, whole);
    const auto* first = reinterpret_cast<const Complex*>(whole.data());
    return {first, first + values.size()};
  }

  double tolerance() const {
    return storage == Storage::float64 ? 1e-11 : (storage == Storage::float32 ? 1e-4 : 1e-3);
  }

  void expect_definitions(const Field& in) const {
    Field sum = in;
    for (Complex& value : sum) value *= -8;
    for (int direction = 0; direction < 8; ++direction) {
      Field expected(in.size());
      given.add_shift(expected, direction, in);
      given.add_shift(sum, direction, in);
      EXPECT_LT(l2_error((*this)(direction, in), expected), tolerance()) << "direction " << direction;
    }
    EXPECT_LT(l2_error((*this)(laplacian, in), sum), tolerance());
  }
};

Context all_ranks() { return {ExecutionSpace(), communicator_of(join_ranks())}; }

void for_each_format(const Configuration& given, const std::function<void(const Operators&)>& body) {
  for (const Storage storage : {Storage::float64, Storage::float32, Storage::fixed16}) {
    for (const int reals : {18, 12, 8}) {
      for (const Variant variant : {Variant::parent, Variant::portable}) {
        SCOPED_TRACE(text(gauge::precision_name(storage), ", ", reals, " reals, ", given.spins, " spins, ",
                          backend::name_of(variant)));
        body({all_ranks(), given, storage, reals, variant});
      }
    }
  }
}

TEST(CovariantDerivativeOnRanks, EveryFormatFollowsTheDefinitions) {
  Dice dice(1);
  for (const int spins : {1, 4}) {
    Configuration given{{{6, 2, 4, 10}, true}, spins};
    given.randomise(dice);
    for_each_format(given,
                    [&](const Operators& apply) { apply.expect_definitions(given.random_field(dice)); });
  }
}

// On several ranks these are cut along each axis in turn, unevenly, and into fewer boxes than there are
// ranks.
TEST(CovariantDerivativeOnRanks, AnyShapeBoundaryAndHaloFollowsTheDefinitions) {
  Dice dice(2);
  for (const Coordinates& extents :
       {Coordinates{2, 2, 2, 2}, {22, 2, 2, 2}, {2, 14, 2, 2}, {4, 2, 10, 2}, {4, 6, 4, 6}}) {
    for (int options = 0; options < 8; ++options) {
      SCOPED_TRACE(testing::PrintToString(std::pair(extents, options)));
      Configuration given{{extents, options % 2 == 1, options / 2 % 2 == 1}};
      given.randomise(dice);
      const Operators apply{all_ranks(), given, Storage::float64, 18,
                            options < 4 ? Variant::parent : Variant::portable};
      apply.expect_definitions(given.random_field(dice));
    }
  }
}

TEST(CovariantDerivativeOnRanks, EachRightHandSideFollowsTheDefinitions) {
  Dice dice(8);
  for (const auto& [spins, halos] : {std::pair{4, false}, {1, true}}) {
    Configuration given{{{6, 2, 2, 4}, true, halos}, spins};
    given.randomise(dice);
    for_each_format(given, [&, side = 0](Operators apply) mutable {
      apply.sides = 5;
      apply.side = side++ % apply.sides;
      apply.expect_definitions(given.random_field(dice));
    });
  }
}

TEST(CovariantDerivative, HalosWorkInEveryFormat) {
  Dice dice(3);
  for (const int spins : {1, 4}) {
    Configuration given{{{4, 4, 2, 4}, true, true}, spins};
    given.randomise(dice);
    for_each_format(given,
                    [&](const Operators& apply) { apply.expect_definitions(given.random_field(dice)); });
  }
}

TEST(CovariantDerivative, TheIdentitiesHoldInEveryFormat) {
  Dice dice(4);
  for (const int spins : {1, 4}) {
    Configuration given{{{4, 2, 4, 4}, true}, spins}, transformed = given;
    given.randomise(dice);
    std::vector<Matrix> gauge(given.sites);
    std::ranges::generate(gauge, [&] { return random_su3(dice, 0.3); });
    for (int link = 0; link < 4 * given.sites; ++link)
      transformed.links[link] =
          gauge[link / 4] * given.links[link] * dagger(gauge[given.neighbour(link / 4, link % 4, 1)]);
    const Field psi = given.random_field(dice), chi = given.random_field(dice);

    for_each_format(given, [&](const Operators& apply) {
      const Operators apply_transformed{apply.context, transformed, apply.storage, apply.reals,
                                        apply.variant};
      for (int direction = 0; direction <= laplacian; ++direction) {
        SCOPED_TRACE(direction);
        const int adjoint = direction == laplacian ? laplacian : CovariantShift::adjoint(direction);
        const Field out = apply(direction, psi);
        EXPECT_LT(l2_error(apply_transformed(direction, given.times(gauge, psi)), given.times(gauge, out)),
                  apply.tolerance());
        EXPECT_LT(abs(inner(chi, out) - inner(apply(adjoint, chi), psi)),
                  apply.tolerance() * std::sqrt(abs(inner(out, out))));
        if (direction == laplacian) continue;
        EXPECT_LT(l2_error(apply(adjoint, out), psi), apply.tolerance());
      }
    });
  }
}

TEST(CovariantDerivative, UnitAndDiagonalLinksWorkInEveryFormat) {
  Dice dice(5);
  Configuration given{{{2, 2, 2, 4}, true}};
  const auto check = [&](const Operators& apply) { apply.expect_definitions(given.random_field(dice)); };
  for_each_format(given, check);
  for (Matrix& link : given.links) {
    link[0][0] = std::polar(1.0, dice.between(-pi, pi));
    link[1][1] = std::polar(1.0, dice.between(-pi, pi));
    link[2][2] = conj(link[0][0] * link[1][1]);
  }
  for_each_format(given, check);
}

TEST(CovariantDerivative, LaunchParametersDoNotChangeTheAnswer) {
  Dice dice(6);
  Configuration given{{{6, 8, 10, 4}}};  // Blocks of 3 rows and planes overhang both axes.
  given.randomise(dice);
  const Context context = context_with({{"covariant_derivative.team_size", 32},
                                        {"covariant_derivative.laplacian_team_size", 224},
                                        {"covariant_derivative.laplacian_slab", 3}});
  Operators{context, given}.expect_definitions(given.random_field(dice));
}

TEST(CovariantDerivative, HalfPrecisionScalesEachSiteAndKeepsZerosAndNans) {
  const Context context;
  SpinorField field(context, {{2, 2, 2, 2}}, Storage::fixed16, 4);
  Numbers values = Dice(7).numbers(16 * 24);
  for (int i = 0; i < 16 * 24; ++i) values[i] *= i < 24 ? 0 : std::pow(10.0, 3 * (i / 24) - 24);
  values.back() = NAN;
  const auto buffer = to_device<double>(values);
  field.write(View<double**>(buffer.data(), 16, 24));
  field.read(View<double**>(buffer.data(), 16, 24));
  const Numbers kept = to_host(buffer);
  for (int first = 0; first < 15 * 24; first += 24)
    EXPECT_LT(relative_error({&kept[first], 24}, {&values[first], 24}), 0.51 / 32767) << first;
  EXPECT_TRUE(std::isnan(kept.back()));
}

TEST(CovariantDerivativeOnRanks, LinksThatCannotBeRebuiltAreRefusedByName) {
  Configuration given{{{4, 2, 2, 6}}};
  const auto refused = [&](Storage storage, int reals) {
    return refuses([&] { Operators{all_ranks(), given, storage, reals}.links(); },
                   text("the y link of site (3, 0, 1, 5) cannot be rebuilt from ", reals, " reals"));
  };
  Matrix& link = given.links[4 * (3 + given.stride(2) + 5 * given.stride(3)) + 1];
  link = {{{0, 1, 0}, {1, 0, 0}, {0, 0, -1}}};
  for (const Storage storage : {Storage::float64, Storage::float32, Storage::fixed16}) {
    EXPECT_TRUE(refused(storage, 8));
    EXPECT_FALSE(refused(storage, 12));
  }
  link[2][2] = 1;  // unitary, with determinant -1
  EXPECT_TRUE(refused(Storage::float64, 12));
  link[2][2] = 2;
  EXPECT_TRUE(refused(Storage::fixed16, 18));
  EXPECT_EQ((Operators{all_ranks(), given}.links().defect()), 3);
}

TEST(CovariantDerivative, FieldsThatDoNotGoTogetherAreRefusedByName) {
  const Context context;
  const Configuration given{{{4, 2, 2, 2}}};
  const Operators make{context, given};
  CovariantShift shift(context, make.links(), 4);
  GaugeLaplacian sum(context, make.links(), 4);
  SpinorField in = make.field(), out = make.field();
  for (const auto& [other, cause] :
       {std::pair{in, "aliased"},
        {{context, given.lattice, Storage::float32, 4}, "mixed precisions"},
        {{context, given.lattice, Storage::float64, 1}, "has 1 spins"},
        {{context, given.lattice, Storage::float64, 4, 2}, "has 2 right-hand sides, not 1"},
        {in.right_hand_side(0), "aliased"},
        {{context, {{2, 4, 2, 2}}, Storage::float64, 4}, "different lattices"}}) {
    SpinorField field = other;
    EXPECT_TRUE(refuses([&] { shift.apply(0, in, field); }, cause));
    EXPECT_TRUE(refuses([&] { sum.apply(field, in); }, cause));
  }
  EXPECT_TRUE(refuses([&] { in.right_hand_side(1); }, "no right-hand side 1"));
  EXPECT_TRUE(refuses([&] { shift.apply(8, in, out); }, "direction is 8"));
  EXPECT_TRUE(refuses([&] { in.write(poisoned<double**>(31, 24)); }, "32 rows of 24"));
  EXPECT_TRUE(refuses([&] { SpinorField(context, {{4, 4, 3, 4}}, Storage::float64, 4); }, "along z is 3"));
  EXPECT_TRUE(refuses([&] { SpinorField(context, given.lattice, Storage::float64, 2); }, "1 or 4 spins"));
  EXPECT_TRUE(refuses([&] { Operators{context, given, Storage::float64, 9}.links(); }, "18, 12 or 8"));
}

TEST(RankGrid, DomainsCoverTheLatticeOnceAndAreCompact) {
  const Configuration whole{{{6, 4, 2, 10}}};
  for (const int ranks : {1, 2, 3, 7, 12, 64, 1000}) {
    std::vector<int> owners(whole.sites);
    for (int rank = 0; rank < ranks; ++rank) {
      const gauge::Sites own(domain_of(whole.lattice, rank, ranks));
      for (int number = 0; number < own.domain.sites(); ++number) {
        const Coordinates at = own.in_lattice(own.numbered(number));
        ++owners.at(at[0] + 6 * (at[1] + 4 * (at[2] + 2 * at[3])));
      }
    }
    EXPECT_EQ(owners, std::vector(whole.sites, 1)) << ranks;
  }
  EXPECT_EQ(gauge::RankGrid({{48, 48, 48, 48}}, 2).domains(), (Coordinates{1, 1, 1, 2}));
  EXPECT_EQ(gauge::RankGrid({{96, 96, 96, 192}}, 512).domains(), (Coordinates{4, 4, 4, 8}));
  EXPECT_EQ(gauge::RankGrid({{2, 2, 2, 2}}, 100).domains(), (Coordinates{1, 2, 2, 2}));
}

}  // namespace
}  // namespace miniapp::test
