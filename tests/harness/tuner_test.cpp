// The search, on plans whose times are a known function of their parameters, and with a clock of its own.

#include "harness/tuner.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <barrier>
#include <cmath>
#include <thread>

#include "core/require.hpp"

namespace miniapp::test {
namespace {

using harness::Tuner;
using Parameters = Tuner::Parameters;

/// A plan that is fastest with a team of 512 and a tile of 2, unless told otherwise.
struct Bench {
  Bench() {
    around.now = [this] { return clock; };
    around.warn = [this](const std::string& warning) { warnings.push_back(warning); };
    around.store = [this](const std::string& key, const Tuner::Choice& choice) { cache[key] = choice; };
    around.load = [this](const std::string& key) {
      return cache.contains(key) ? std::optional(cache.at(key)) : std::nullopt;
    };
  }

  Tuner::Outcome tune(double budget, const std::string& key = "plan") {
    const auto make = [this] {
      clock += setup_seconds;
      team = launch.get("test.team", 64, 32, 1024, 32);
      tile = launch.get("test.tile", 8, 1, 16);
      workspace = launch.get("test.batch_mib", 100, 1, 1000);
      require(team <= largest_team, "too large a team");
      exercised = false;
      return tile < smallest_native_tile ? Variant::portable : Variant::native;
    };
    const auto rehearse = [this] {
      if (team > largest_launch) fail_launch();
      exercised = true;
    };
    const auto time = [this, rehearse](const platform::CallAgain& again) {
      rehearse();
      const double seconds = 1e-3 * (1 + std::abs(std::log2(team / best_team)) +
                                     std::abs(std::log2(tile / 2.0)) + 100.0 / workspace);
      platform::CallTimes times;
      do {
        clock += seconds;
        times.append({{seconds}, {around.largest_of_ranks(seconds)}, {0}});
      } while (again(times));
      return times;
    };
    return Tuner(budget, around).tune(key, launch, {make, time, rehearse});
  }

  double setup_seconds = 1e-3, best_team = 512;
  int largest_team = 1024, smallest_native_tile = 1, largest_launch = 1024;
  std::function<void()> fail_launch = [] { throw ResourceError("too much shared memory"); };

  Tuner::Surroundings around;
  LaunchParameters launch;
  std::map<std::string, Tuner::Choice> cache;
  std::vector<std::string> warnings;
  double clock = 0;
  int team = 0, tile = 0, workspace = 0;
  bool exercised = false;
};

const Parameters best{{"test.team", 512}, {"test.tile", 2}};

TEST(Tuner, FindsTheBestLeavesAFreshPlanAndRemembers) {
  Bench bench;
  const auto first = bench.tune(10);
  EXPECT_EQ(first.parameters, best);
  EXPECT_TRUE(first.complete && !first.cached && !bench.exercised);
  EXPECT_EQ(std::tuple(bench.team, bench.tile, bench.workspace), std::tuple(512, 2, 100));

  bench.clock = 0;
  const auto later = bench.tune(20);
  EXPECT_EQ(later.parameters, best);
  EXPECT_TRUE(later.cached);
  EXPECT_EQ(bench.clock, 2 * bench.setup_seconds);  // The plan is tried once, and then made afresh.
  EXPECT_FALSE(bench.exercised);
  EXPECT_FALSE(bench.tune(10, "another plan").cached);
}

TEST(Tuner, KeepsToItsBudgetAndSearchesOnWhenGivenMore) {
  Bench bench;
  bench.setup_seconds = 0.2;
  EXPECT_FALSE(bench.tune(1).complete);
  EXPECT_LE(bench.clock, 1.25);
  EXPECT_TRUE(bench.tune(1).cached);
  EXPECT_EQ(bench.tune(10).parameters, best);
}

TEST(Tuner, MakesASlowPlanOnlyOnce) {
  Bench bench;
  bench.setup_seconds = 30;
  EXPECT_EQ(bench.tune(2).trials, 0);
  EXPECT_EQ(bench.clock, 30);
}

TEST(Tuner, PassesOverPlansThatFailOrChangeVariant) {
  Bench bench;
  bench.largest_team = 256;
  bench.smallest_native_tile = 4;
  EXPECT_EQ(bench.tune(10).parameters, (Parameters{{"test.team", 256}, {"test.tile", 4}}));
}

TEST(Tuner, PassesOverPlansThatFailAtLaunchEvenIfTheyAreCached) {
  Bench bench;
  bench.largest_launch = 128;
  const Parameters launchable{{"test.team", 128}, {"test.tile", 2}};
  EXPECT_EQ(bench.tune(10).parameters, launchable);
  bench.cache["plan"] = {best, 10, true};
  EXPECT_EQ(bench.tune(10).parameters, launchable);
  EXPECT_EQ(bench.warnings.size(), 1U);
}

TEST(Tuner, HidesNeitherABugNorAFailureOfTheDefaults) {
  Bench bench;
  bench.largest_launch = 32;
  EXPECT_THROW(bench.tune(10), ResourceError);
  bench.largest_launch = 128;
  bench.fail_launch = [] { throw std::out_of_range("a bug"); };
  EXPECT_THROW(bench.tune(10), std::out_of_range);
}

TEST(Tuner, LeavesTheUsersParametersAlone) {
  Bench bench;
  bench.launch.set("test.team", 96);
  EXPECT_EQ(bench.tune(10).parameters, (Parameters{{"test.tile", 2}}));
  EXPECT_EQ(bench.team, 96);
}

TEST(Tuner, TunesAgainIfTheCachedValuesCannotBeUsed) {
  Bench bench;
  bench.cache["plan"] = {{{"test.team", 33}}, 10, true};
  EXPECT_EQ(bench.tune(10).parameters, best);
  EXPECT_EQ(bench.warnings.size(), 1U);
  EXPECT_EQ(bench.cache.at("plan").changed, best);
}

TEST(Tuner, RanksThatDifferMakeTheSameChoices) {
  std::array<Bench, 2> ranks;
  ranks[1].best_team = 2048;
  ranks[1].largest_team = 256;
  ranks[0].largest_launch = 128;
  ranks[1].cache["plan"] = {{{"test.team", 32}}, 10, true};  // only the first rank's counts

  std::barrier meeting(2);
  std::array<double, 2> numbers{};
  std::array<std::string, 2> messages;
  const auto exchange = [&](auto& slots, int rank, const auto& own) {
    slots[rank] = own;
    meeting.arrive_and_wait();
    const auto all = slots;
    meeting.arrive_and_wait();
    return all;
  };
  std::array<std::array<Tuner::Outcome, 2>, 2> outcomes;  // by rank: cold, then warm
  const auto work = [&](int rank) {
    Tuner::Surroundings& around = ranks[rank].around;
    around.alone = false;
    around.first_rank = rank == 0;
    around.from_first_rank = [&, rank](const std::string& own) { return exchange(messages, rank, own)[0]; };
    around.largest_of_ranks = [&, rank](double own) {
      return std::ranges::max(exchange(numbers, rank, own));
    };
    for (auto& outcome : outcomes[rank]) outcome = ranks[rank].tune(10);
  };
  std::thread second(work, 1);
  work(0);
  second.join();

  for (const auto& [cold, warm] : outcomes) {
    EXPECT_EQ(cold.parameters, (Parameters{{"test.team", 128}, {"test.tile", 2}}));
    EXPECT_EQ(warm.parameters, cold.parameters);
    EXPECT_TRUE(warm.cached && !cold.cached);
  }
}

}  // namespace
}  // namespace miniapp::test
