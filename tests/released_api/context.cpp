// These checks cover what the families share: contexts, ranges, launch parameters and errors.

#include <miniapp/context.hpp>
#include <miniapp/error.hpp>
#include <miniapp/geometry.hpp>
#include <miniapp/reduction.hpp>
#include <miniapp/variant.hpp>

#include "support.hpp"

namespace released::context {

using miniapp::Communicator;
using miniapp::Context;
using miniapp::InputError;
using miniapp::LaunchParameters;
using miniapp::Range;

static_assert(std::is_same_v<miniapp::ExecutionSpace, Kokkos::DefaultExecutionSpace>);
static_assert(
    std::is_same_v<View<int**>,
                   Kokkos::View<int**, Kokkos::LayoutRight, Kokkos::DefaultExecutionSpace::memory_space>>);
static_assert(std::is_same_v<miniapp::Vector3, std::array<double, 3>>);
static_assert(std::is_same_v<miniapp::Cell, std::array<miniapp::Vector3, 3>>);
static_assert(std::is_same_v<miniapp::GridShape, std::array<int, 3>>);
static_assert(Range{}.size() == 0 && Range{2, 7}.size() == 5 && Range{.begin = 3, .end = 4}.size() == 1);
static_assert(static_cast<int>(Variant::best) == 0 && static_cast<int>(Variant::parent) == 1 &&
              static_cast<int>(Variant::portable) == 2 && static_cast<int>(Variant::cuda) == 3);

void check_errors() {
  const InputError input("bad input");
  const miniapp::ResourceError resource(std::string("no memory"));
  const std::invalid_argument& invalid = input;
  const std::runtime_error& runtime = resource;
  expect(std::string(invalid.what()) == "bad input", "an InputError keeps its message");
  expect(std::string(runtime.what()) == "no memory", "a ResourceError keeps its message");
}

void check_communicators() {
  const Communicator alone;
  expect(alone.rank == 0 && alone.size == 1 && !alone.transport, "the default communicator is one rank");

  constexpr std::int64_t third = std::int64_t{1} << 32;
  const std::shared_ptr<miniapp::Transport> none;
  const Range middle = Communicator{1, 3, none}.share(3 * third);
  expect(middle.begin == third && middle.end == 2 * third, "a share may pass 2^32");
  const Range last = Communicator{.rank = 2, .size = 3, .transport = {}}.share(10);
  expect(last.begin == 6 && last.end == 10, "the last share ends with the items");
}

void check_look_up() {
  LaunchParameters launch;
  expect(launch.get("plain", 7, 1, 9) == 7, "the fallback is used, and the step is 1");

  const LaunchParameters::Query wanted{"chosen", 64, 32, 256, 32};
  LaunchParameters::Query asked{.name = "", .fallback = 0, .low = 0, .high = 0, .step = 0};
  const LaunchParameters::Chooser highest = [&](const LaunchParameters::Query& query) {
    asked = query;
    return query.high;
  };
  launch.choose_with(highest);
  expect(launch.get(wanted.name, wanted.fallback, wanted.low, wanted.high, wanted.step) == 256,
         "a chooser comes before the fallback");
  expect(asked.name == "chosen" && asked.fallback == 64 && asked.low == 32 && asked.high == 256 &&
             asked.step == 32,
         "a chooser is given the query");

  launch.set("overridden", 4);
  expect(launch.get("overridden", 2, 1, 8) == 4, "an override comes before a chooser");
  expect_throw<InputError>([&] { launch.get("overridden", 2, 1, 3); }, "a value out of range");
  expect_throw<InputError>([&] { launch.get("overridden", 3, 3, 9, 3); }, "a value between steps");

  launch.choose_with({});
  expect(launch.get("plain", 5, 1, 9) == 5, "an empty chooser is none");
  const std::map<std::string, int> latest{{"chosen", 256}, {"overridden", 4}, {"plain", 5}};
  expect(launch.used() == latest, "the latest values are listed");
}

void check_contexts() {
  const Context first, second;
  expect(first.launch && first.launch != second.launch, "each context has a look-up of its own");

  const auto launch = std::make_shared<LaunchParameters>();
  const Context in_order{first.space, Communicator{}, launch};
  const Context by_name{.space = first.space, .communicator = second.communicator, .launch = launch};
  launch->set("reduction.teams", 3);
  const miniapp::Reduction plan(in_order);
  expect(launch->used().at("reduction.teams") == 3, "a plan reads its context's look-up");
  launch->set("reduction.teams", 0);
  expect_throw<InputError>([&] { const miniapp::Reduction refused(by_name); }, "a plan with no teams");
}

}  // namespace released::context

void released::check_context() {
  subject = "context";
  context::check_errors();
  context::check_communicators();
  context::check_look_up();
  context::check_contexts();
}
