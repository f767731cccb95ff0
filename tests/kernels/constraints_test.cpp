#include "miniapp/constraints.hpp"

#include <numeric>

#include "support.hpp"
#include "workloads/constraints/direct.hpp"

namespace miniapp::test {
namespace {

using workloads::BondedSystem;

/// Grows molecules with bonds of 0.1 nm in a triclinic box, then shuffles everything that has an order.
class Builder {
 public:
  explicit Builder(std::uint64_t seed) : m_dice(seed) {}

  void loose_atom() { add(m_dice.vector(3), 20); }

  void star(int arms) {
    const int centre = add(m_dice.vector(3), 16.0 * arms);
    for (int arm = 0; arm < arms; ++arm) join(centre, add(m_x[centre] + step(), 1));
  }

  /// A rigid molecule is a triangle.
  void waters(int count, bool rigid, double hydrogen_mass = 1, double length = 0.1) {
    for (int n = 0; n < count; ++n) {
      const Vector3 x = m_dice.vector(3);
      const int oxygen = add(x, 16), first = add(x + length * Vector3{0.6, 0.8, 0}, 1),
                second = add(x + length * Vector3{0.6, -0.8, 0}, hydrogen_mass);
      m_topology.constraints.push_back({{oxygen, first}, length});
      m_topology.constraints.push_back({{oxygen, second}, length});
      if (rigid) m_topology.constraints.push_back({{first, second}, 1.6 * length});
    }
  }

  /// A zigzag, with a triangle on every so many of its bonds.
  void chain(int bonds, int triangle_every = 0) {
    int last = add(m_dice.vector(3), 12);
    for (int n = 0; n < bonds; ++n) {
      const int next = add(m_x[last] + Vector3{0.08, n % 2 == 0 ? 0.06 : -0.06, 0} + m_dice.vector(0.01),
                           m_dice.between(12, 16));
      join(last, next);
      if (triangle_every > 0 && n % triangle_every == 0) {
        const int apex = add(0.5 * (m_x[last] + m_x[next]) + Vector3{0, 0, 0.09}, 12);
        join(last, apex);
        join(next, apex);
      }
      last = next;
    }
  }

  /// Every inner carbon has four bonds.
  void alkane(int carbons) {
    const auto first = static_cast<int>(m_x.size());
    chain(carbons - 1);
    for (int carbon = first; carbon < first + carbons; ++carbon) {
      for (const double side : {-0.08, 0.08})
        join(carbon, add(m_x[carbon] + Vector3{0, (carbon - first) % 2 == 0 ? -0.06 : 0.06, side}, 1));
    }
  }

  void ring(int size) {
    const Vector3 centre = m_dice.vector(3);
    const auto first = static_cast<int>(m_x.size());
    const double radius = 0.05 / std::sin(pi / size);
    for (int n = 0; n < size; ++n)
      add(centre + radius * Vector3{std::cos(2 * pi * n / size), std::sin(2 * pi * n / size), 0} +
              m_dice.vector(0.01),
          12);
    for (int n = 0; n < size; ++n) join(first + n, first + (n + 1) % size);
  }

  BondedSystem finish(bool periodic) {
    std::vector<int> place(m_x.size());
    std::iota(place.begin(), place.end(), 0);
    shuffle(place);
    shuffle(m_topology.constraints);
    BondedSystem system{.topology = m_topology,
                        .dt = 0.002,
                        .x_before = Numbers(3 * m_x.size()),
                        .x_unconstrained = {},
                        .v_unconstrained = {}};
    if (periodic) system.box = {{{2, 0, 0}, {0.7, 2.2, 0}, {-0.5, 0.6, 1.9}}};
    for (std::size_t i = 0; i < m_x.size(); ++i) {
      const Vector3 image =
          m_x[i] +
          combine(GridShape{m_dice.below(3) - 1, m_dice.below(3) - 1, m_dice.below(3) - 1}, system.box);
      std::ranges::copy(image, system.x_before.begin() + std::ptrdiff_t{3} * place[i]);
      system.topology.masses[place[i]] = m_topology.masses[i];
    }
    for (auto& [pair, length] : system.topology.constraints) {
      pair = {place[pair[0]], place[pair[1]]};
      if (m_dice.below(2) == 0) std::swap(pair[0], pair[1]);
    }
    system.v_unconstrained = m_dice.numbers(std::ssize(system.x_before));
    for (std::size_t n = 0; n < system.x_before.size(); ++n)
      system.x_unconstrained.push_back(system.x_before[n] + system.dt * system.v_unconstrained[n]);
    return system;
  }

 private:
  int add(const Vector3& x, double mass) {
    m_x.push_back(x);
    m_topology.masses.push_back(mass);
    return static_cast<int>(m_x.size()) - 1;
  }
  void join(int i, int j) { m_topology.constraints.push_back({{i, j}, norm(m_x[i] - m_x[j])}); }
  Vector3 step() {
    const Vector3 direction = m_dice.vector(1);
    return 0.1 / norm(direction) * direction;
  }
  template <class T>
  void shuffle(std::vector<T>& items) {
    for (auto n = std::ssize(items); n > 1; --n) std::swap(items[n - 1], items[m_dice.below(n)]);
  }

  Dice m_dice;
  std::vector<Vector3> m_x;
  Topology m_topology;
};

/// Groups for every path: in registers, packed into teams, alone in a team, and over several launches.
BondedSystem every_shape(std::uint64_t seed, bool periodic = true) {
  Builder builder(seed);
  for (int n = 0; n < 150; ++n) {
    builder.star(1 + n % 5);
    builder.star(2);
    builder.ring(3 + n % 4);
    builder.chain(2 + n % 7, n % 3);
    builder.loose_atom();
  }
  builder.chain(256);
  builder.chain(257, 50);
  builder.chain(1100);
  builder.alkane(341);
  builder.chain(4200, 7);
  return builder.finish(periodic);
}

template <class Real>
struct OnDevice {
  explicit OnDevice(const BondedSystem& given)
      : system(given),
        before(to_device<Real>(given.x_before)),
        x(to_device<Real>(given.x_unconstrained)),
        v(to_device<Real>(given.v_unconstrained)) {}

  static auto rows(const View<Real*>& view) {
    return typename Lincs<Real>::Vectors(view.data(), view.size() / 3);
  }
  void apply(Lincs<Real>& plan) const {
    plan.apply(system.box, rows(before), rows(x), system.dt, rows(v), virial);
  }
  void project(Lincs<Real>& plan) const { plan.project_velocities(system.box, rows(x), rows(v)); }

  const BondedSystem& system;
  View<Real*> before, x, v;
  View<double*> virial = poisoned<double*>(6);
};

Numbers momentum(const BondedSystem& system, const Numbers& v) {
  Numbers total(3);
  for (std::size_t n = 0; n < v.size(); ++n) total[n % 3] += system.topology.masses[n / 3] * v[n];
  return total;
}

template <class Real>
void expect_direct_answer(Lincs<Real>& plan, const BondedSystem& system, LincsSettings settings,
                          double tolerance) {
  const auto direct = direct::lincs(system, settings.expansion_order, settings.iterations);
  const OnDevice<Real> step(system);
  step.apply(plan);
  EXPECT_LE(absolute_error(to_host(step.x), direct.x), tolerance);
  EXPECT_LE(absolute_error(to_host(step.v), direct.v), tolerance / system.dt);
  EXPECT_LE(relative_error(harness::full_tensor(to_host(step.virial)), direct.virial), 1000 * tolerance);
  EXPECT_LE(absolute_error(momentum(system, to_host(step.v)), momentum(system, system.v_unconstrained)),
            100 * tolerance);
  const OnDevice<Real> projection(system);
  projection.project(plan);
  EXPECT_LE(absolute_error(to_host(projection.v), direct.v_projected), 20 * tolerance);
  EXPECT_FALSE(plan.take_fault());
}

TEST(Constraints, RandomTopologiesMatchTheDirectSolverAndConserveMomentum) {
  for (std::uint64_t seed = 0; const LincsSettings settings : {LincsSettings{4, 1}, {0, 0}, {1, 3}, {7, 0}}) {
    const BondedSystem system = every_shape(seed, seed % 2 == 0);
    ++seed;
    for_each_variant([&](Variant variant) {
      Lincs<double> plan({}, system.topology, settings, variant);
      expect_direct_answer(plan, system, settings, 2e-12);
    });
  }
}

TEST(Constraints, SinglePrecisionMatchesTheDirectSolver) {
  Builder builder(5);
  for (int n = 0; n < 200; ++n) {
    builder.star(1 + n % 4);
    builder.ring(3 + n % 3);
  }
  builder.alkane(30);
  const BondedSystem system = builder.finish(true);
  for_each_variant([&](Variant variant) {
    Lincs<float> plan({}, system.topology, {}, variant);
    expect_direct_answer(plan, system, {}, 5e-6);
  });
}

TEST(Constraints, EveryLaunchParameterGivesTheSameAnswer) {
  // A GPU's team has more than three atoms for each thread only if most of its stars have three bonds.
  Builder methyls(13);
  for (int n = 0; n < 300; ++n) methyls.star(n % 7 == 0 ? 1 : 3);
  for (const BondedSystem& system : {every_shape(14), methyls.finish(true)}) {
    for (const auto& [groups, threads, largest] : {std::array{32, 32, 4096}, {96, 512, 1}, {128, 224, 300}}) {
      Lincs<double> plan(context_with({{"constraints.groups_per_team", groups},
                                       {"constraints.team_size", threads},
                                       {"constraints.largest_team_group", largest}}),
                         system.topology);
      expect_direct_answer(plan, system, {}, 2e-12);
    }
  }
}

TEST(Constraints, MoleculesThatDifferInOneMassOrLengthKeepTheirOwn) {
  Builder builder(15);
  for (const bool rigid : {false, true}) {
    builder.waters(100, rigid);
    builder.waters(30, rigid, 2);
    builder.waters(30, rigid, 1, 0.11);
  }
  const BondedSystem system = builder.finish(true);
  Lincs<double> plan({}, system.topology);
  expect_direct_answer(plan, system, {}, 2e-12);
}

TEST(Constraints, ConvergedSettingsHoldTheLengthsAndStopTheStretching) {
  const BondedSystem system = every_shape(6);
  for_each_variant([&](Variant variant) {
    Lincs<double> plan({}, system.topology, {150, 6}, variant);
    const OnDevice<double> step(system);
    const OnDevice<double> projection(system);
    step.apply(plan);
    projection.project(plan);
    const Numbers x = to_host(step.x);
    const Numbers v = to_host(projection.v);
    Numbers excess;
    Numbers stretching;
    for (const auto& [pair, length] : system.topology.constraints) {
      excess.push_back(norm(system.bond(x, pair)) - length);
      stretching.push_back(dot(system.bond(system.x_unconstrained, pair), BondedSystem().bond(v, pair)));
    }
    EXPECT_LE(harness::largest_magnitude(excess), 1e-11);
    EXPECT_LE(harness::largest_magnitude(stretching), 1e-9);
  });
}

TEST(Constraints, TunedVariantsRepeatBitForBit) {
  const BondedSystem system = every_shape(7);
  const auto run = [&] {
    Lincs<float> plan({}, system.topology);
    const OnDevice<float> step(system);
    step.apply(plan);
    return std::array{to_host(step.x), to_host(step.v), to_host(step.virial)};
  };
  const auto first = run();
  for (int call = 0; call < 3; ++call) EXPECT_TRUE(run() == first);
}

TEST(Constraints, APlanTakesALargerTopologyOrNone) {
  Builder few(8);
  few.star(2);
  Builder none(9);
  none.loose_atom();
  const std::array systems{
      few.finish(true), every_shape(10), none.finish(true),
      BondedSystem{.topology = {}, .dt = 1, .x_before = {}, .x_unconstrained = {}, .v_unconstrained = {}}};
  for_each_variant([&](Variant variant) {
    Lincs<double> plan({}, systems[0].topology, {}, variant);
    for (const BondedSystem& system : systems) {
      plan.set(system.topology);
      expect_direct_answer(plan, system, {}, 2e-12);
    }
  });
}

TEST(Constraints, RanksShareTheGroups) {
  const BondedSystem system = every_shape(11);
  const OnDevice<double> step(system);
  for (int rank = 0; rank < 3; ++rank) {
    Lincs<double> plan(context_of_rank(rank, 3), system.topology);
    step.apply(plan);
    const double error = absolute_error(to_host(step.x), direct::lincs(system, 4, 1).x);
    EXPECT_EQ(error < 2e-12, rank == 2) << error;
  }
}

TEST(Constraints, ABondThatTurnsTooFarIsNamed) {
  for (const int arms : {1, 4, 5}) {
    for (const int iterations : {0, 1}) {
      Builder builder(12);
      for (int n = 0; n < 40; ++n) builder.star(arms);
      BondedSystem system = builder.finish(false);
      auto pair = system.topology.constraints[17].atoms;
      const int light = system.topology.masses[pair[0]] == 1 ? pair[0] : pair[1];
      const Vector3 sideways = cross(system.bond(system.x_before, pair), {0, 0, 1});
      for (int a = 0; a < 3; ++a)
        system.x_unconstrained[3 * light + a] += 0.07 * sideways[a] / norm(sideways);
      std::ranges::sort(pair);
      for_each_variant([&](Variant variant) {
        Lincs<double> plan({}, system.topology, {4, iterations}, variant);
        OnDevice<double>(system).apply(plan);
        const LincsFault fault = plan.take_fault().value_or(LincsFault{LincsFault::Cause::diverged, {}});
        EXPECT_EQ(fault.cause, LincsFault::Cause::turned);
        EXPECT_EQ(fault.atoms, pair);
        EXPECT_FALSE(plan.take_fault());
      });
    }
  }
}

TEST(Constraints, ADivergingSeriesIsReported) {
  for (const int arms : {3, 4, 6}) {
    // Nearly parallel bonds from a light atom to heavy ones: the matrix has an eigenvalue near 1 - arms.
    BondedSystem system{.topology = {{1}, {}},
                        .dt = 0.002,
                        .x_before = {0, 0, 0},
                        .x_unconstrained = {},
                        .v_unconstrained = {}};
    for (int arm = 1; arm <= arms; ++arm) {
      system.x_before.insert(system.x_before.end(), {0.1, 0.01 * std::cos(arm), 0.01 * std::sin(arm)});
      system.topology.masses.push_back(100);
      system.topology.constraints.push_back({{0, arm}, std::hypot(0.1, 0.01)});
    }
    system.x_unconstrained = system.x_before;
    system.x_unconstrained[0] = 1e-7;  // so little that no bond is thrown far
    for_each_variant([&](Variant variant) {
      Lincs<double> plan({}, system.topology, {}, variant);
      OnDevice<double>(system).apply(plan);
      const LincsFault fault = plan.take_fault().value_or(LincsFault{});
      EXPECT_EQ(fault.cause, LincsFault::Cause::diverged);
      EXPECT_EQ(fault.atoms, (std::array{0, 1}));
    });
  }
}

TEST(Constraints, BadTopologiesAreRefusedByName) {
  const auto set_up = [](const Topology& topology) { return [=] { Lincs<double>({}, topology); }; };
  EXPECT_TRUE(refuses(set_up({{1, 1}, {{{1, 1}, 1}}}), "atom 1 to itself"));
  EXPECT_TRUE(refuses(set_up({{1, 1}, {{{0, 1}, 1}, {{1, 0}, 1}}}), "constraint 1 is a duplicate"));
  EXPECT_TRUE(refuses(set_up({{1, 1, 1, 1, 1}, {{{3, 4}, 1}, {{0, 1}, 1}, {{0, 2}, 1}, {{1, 0}, 1}}}),
                      "constraint 3 is a duplicate"));
  EXPECT_TRUE(refuses(set_up({{1, 1}, {{{0, 2}, 1}}}), "atom 2, out of range"));
  EXPECT_TRUE(refuses(set_up({{1, 1}, {{{-1, 0}, 1}}}), "atom -1, out of range"));
  EXPECT_TRUE(refuses(set_up({{1, 1}, {{{0, 1}, 0}}}), "length of constraint 0"));
  EXPECT_TRUE(refuses(set_up({{1, -1}, {{{0, 1}, 1}}}), "mass of atom 1"));
  EXPECT_TRUE(refuses(set_up({{NAN, 1}, {{{0, 1}, 1}}}), "mass of atom 0"));
}

}  // namespace
}  // namespace miniapp::test
