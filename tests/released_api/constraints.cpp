// LINCS is exact for one bond, so most answers here are those of an O-H bond along x.

#include <miniapp/constraints.hpp>
#include <miniapp/topology.hpp>

#include "support.hpp"

namespace released::constraints {

using miniapp::Cell;
using miniapp::Constraint;
using miniapp::Context;
using miniapp::Lincs;
using miniapp::LincsFault;
using miniapp::LincsSettings;
using miniapp::Topology;

constexpr double oxygen = 16, hydrogen = 1, length = 0.1, dt = 0.002;
constexpr double stretch = 0.017;
/// The two atoms share a correction in inverse proportion to their masses.
constexpr double oxygen_share = hydrogen / (oxygen + hydrogen), hydrogen_share = 1 - oxygen_share;
constexpr Cell no_box{};

const Topology bond{{oxygen, hydrogen}, {Constraint{{0, 1}, length}}};
const Numbers at_rest{0, 0, 0, length, 0, 0};
const Numbers stretched{0, 0, 0, length + stretch, 0, 0};
const Numbers restored{oxygen_share * stretch, 0, 0, length + (oxygen_share * stretch), 0, 0};

template <class Real>
typename Lincs<Real>::Vectors vectors(const Numbers& values) {
  return upload<Real* [3]>(values, values.size() / 3);
}

/// Gives the positions after one step.
template <class Real>
Numbers constrained(Lincs<Real>& plan, const Numbers& before, const Numbers& after,
                    const Cell& box = no_box) {
  const typename Lincs<Real>::ConstVectors reference = vectors<Real>(before);
  const auto x = vectors<Real>(after);
  plan.apply(box, reference, x, dt);
  return numbers_of(x);
}

template <class Real>
void check_one_bond(Lincs<Real> plan) {
  expect_near(constrained(plan, at_rest, stretched), restored, rounding<Real>, "a stretched bond");

  const double impulse = oxygen * oxygen_share * stretch / dt;
  const auto v = vectors<Real>({0, 1, 0, 0, 0, 1});
  plan.apply(no_box, vectors<Real>(at_rest), vectors<Real>(stretched), dt, v);
  expect_near(numbers_of(v), {impulse / oxygen, 1, 0, -impulse / hydrogen, 0, 1}, rounding<Real>,
              "the corrected velocities");

  const View<double*> virial("virial", tensor_components);
  plan.apply(no_box, vectors<Real>(at_rest), vectors<Real>(stretched), dt, {}, virial);
  expect_near(numbers_of(virial), {length * impulse / dt / 2, 0, 0, 0, 0, 0}, rounding<Real>, "the virial");

  fill(v, Numbers{0, 0, 0, 1, 2, 3});
  plan.project_velocities(no_box, vectors<Real>(at_rest), v);
  expect_near(numbers_of(v), {oxygen_share, 0, 0, oxygen_share, 2, 3}, rounding<Real>,
              "the projected velocities");

  const Cell box{{{1, 0, 0}, {0.5, 1, 0}, {0, 0, 0}}};
  const auto in_next_image = [&](Numbers x) {
    for (int a = 0; a < 3; ++a) x[3 + a] += box[1][a];
    return x;
  };
  expect_near(constrained(plan, in_next_image(at_rest), in_next_image(stretched), box),
              in_next_image(restored), rounding<Real>, "a bond across a face of the box");

  expect(!plan.take_fault(), "good steps leave no fault");
  expect_throw<miniapp::InputError>([&] { constrained(plan, at_rest, {0, 0, 0}); }, "a missing atom");
}

/// With no iteration, a bond that turns keeps its length along its old direction. With one, it keeps its
/// length.
template <class Real>
void check_rotation(Variant variant) {
  constexpr double sideways = 0.02;
  for (const int iterations : {0, 1}) {
    Lincs<Real> plan(Context{}, bond, {.expansion_order = 4, .iterations = iterations}, variant);
    const double along = iterations == 0 ? length : std::sqrt(length * length - sideways * sideways);
    const double excess = length + stretch - along;
    expect_near(constrained(plan, at_rest, {0, 0, 0, length + stretch, sideways, 0}),
                {oxygen_share * excess, 0, 0, length + stretch - hydrogen_share * excess, sideways, 0},
                rounding<Real>, "a bond that turns");
  }
}

/// A triangle that has swollen about its centre of mass shrinks back.
template <class Real>
void check_triangle(Variant variant) {
  constexpr int converged_order = 40, iterations = 2;
  constexpr double swelling = 1.01;
  Lincs<Real> plan(Context{}, bond, LincsSettings{converged_order, iterations}, variant);
  Lincs<Real> copy = plan;
  copy.set({.masses = {1, 1, 1}, .constraints = {{.atoms = {0, 1}, .length = 6}, {{0, 2}, 5}, {{1, 2}, 5}}});
  const Numbers triangle{-3, -4.0 / 3, 0, 3, -4.0 / 3, 0, 0, 8.0 / 3, 0};
  Numbers swollen = triangle;
  for (double& x : swollen) x *= swelling;
  expect_near(constrained(plan, triangle, swollen), triangle, rounding<Real>,
              "a triangle, set through a copy");
}

template <class Real>
void check_faults(Variant variant) {
  Lincs<Real> plan(Context{}, bond, {}, variant);
  constexpr double sine_of_turn = 0.8;
  constrained(plan, at_rest, {0, 0, 0, length, sine_of_turn * length, 0});
  const std::optional<LincsFault> turned = plan.take_fault();
  expect(turned && turned->cause == LincsFault::Cause::turned && turned->atoms == std::array{0, 1},
         "a bond that turns by 53 degrees is a fault");
  expect(!plan.take_fault(), "a fault is given once");

  // Nearly parallel bonds from a light atom to heavy ones make the series grow.
  constexpr double heavy = 100, spread = 0.01;
  Topology fan{{hydrogen}, {}};
  Numbers before{0, 0, 0};
  for (int arm = 1; arm <= 3; ++arm) {
    fan.masses.push_back(heavy);
    fan.constraints.push_back({{0, arm}, std::hypot(length, spread)});
    before.insert(before.end(), {length, spread * std::cos(2 * arm), spread * std::sin(2 * arm)});
  }
  Numbers after = before;
  after[0] = spread * spread;
  plan.set(fan);
  constrained(plan, before, after);
  const std::optional<LincsFault> diverged = plan.take_fault();
  expect(diverged && diverged->cause == LincsFault::Cause::diverged, "a series that grows is a fault");
}

template <class Real>
void check_ranks(Variant variant) {
  const auto joined = [](Numbers first, const Numbers& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  };
  const Topology two{{oxygen, hydrogen, oxygen, hydrogen}, {{{0, 1}, length}, {{2, 3}, length}}};
  Lincs<Real> plan(one_of_two(1), two, {}, variant);
  expect_near(constrained(plan, joined(at_rest, at_rest), joined(stretched, stretched)),
              joined(stretched, restored), rounding<Real>, "the second rank's bond alone");
}

template <class Real>
void check_plans() {
  static_assert(std::is_same_v<typename Lincs<Real>::Vectors, View<Real* [3]>>);
  static_assert(std::is_same_v<typename Lincs<Real>::ConstVectors, View<const Real* [3]>>);
  const Context context;
  for (const Variant variant : all_variants) {
    subject = name_of<Real>("constraints", variant);
    const Lincs<Real> plan(context, bond, LincsSettings{}, variant);
    expect_variant(variant, plan.variant());
    check_one_bond(plan);
    check_rotation<Real>(variant);
    check_triangle<Real>(variant);
    check_faults<Real>(variant);
    check_ranks<Real>(variant);
  }
  subject = name_of<Real>("constraints by default", Variant::best);
  check_one_bond(Lincs<Real>(context, bond));
  expect_variant(Variant::best, Lincs<Real>(context, bond, {}).variant());
}

void check_aggregates() {
  static_assert(LincsSettings{}.expansion_order == 4 && LincsSettings{}.iterations == 1);
  static_assert(Constraint{}.atoms[1] == 0 && Constraint{}.length == 0);
  static_assert(LincsFault{}.cause == LincsFault::Cause::turned && LincsFault{}.atoms[1] == 0);
  const std::string turned = LincsFault{LincsFault::Cause::turned, {17, 42}}.message();
  const std::string diverged = LincsFault{.cause = LincsFault::Cause::diverged, .atoms = {17, 42}}.message();
  for (const std::string& message : {turned, diverged}) {
    expect(message.find("17") != std::string::npos && message.find("42") != std::string::npos,
           "a fault's message names its atoms");
  }
  expect(turned != diverged, "a fault's message tells its cause");
}

}  // namespace released::constraints

void released::check_constraints() {
  subject = "constraints";
  constraints::check_aggregates();
  constraints::check_plans<float>();
  constraints::check_plans<double>();
}
