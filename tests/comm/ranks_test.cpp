// These hold on any number of ranks. CTest runs them alone and under the MPI launcher.

#include <sys/mman.h>

#include <thread>

#include "app/driver.hpp"
#include "comm/collectives.hpp"
#include "comm/exchange.hpp"
#include "kernels/grid_integration/detail/tiling.hpp"
#include "platform/stopwatch.hpp"
#include "platform/timing.hpp"
#include "support.hpp"

namespace miniapp::test {
namespace {

class OnRanks : public testing::Test {
 protected:
  const Context context{ExecutionSpace(), communicator_of(join_ranks())};
  Transport* const transport = context.communicator.transport.get();
  const double rank = context.communicator.rank, size = context.communicator.size;
};

TEST_F(OnRanks, SumsAddUpEveryRank) {
  const Numbers expected{size, size * (size - 1) / 2};
  Numbers values{1, rank};
  const auto singles = to_device<float>(values);
  const auto complex = to_device<Kokkos::complex<double>>(std::vector{Kokkos::complex<double>(1, rank)});
  sum_over_ranks(context, values);
  sum_over_ranks(context, singles);
  sum_over_ranks(context, complex);
  EXPECT_EQ(values, expected);
  EXPECT_EQ(to_host(singles), expected);
  EXPECT_EQ(download(context.space, complex)[0], Kokkos::complex<double>(expected[0], expected[1]));
}

TEST_F(OnRanks, ACallTakesTheSlowestRanksTimeAndItsPreparationTakesNone) {
  constexpr std::chrono::duration<double> delay{0.05};
  int prepared = 0;
  const auto prepare = [&] {
    ++prepared;
    std::this_thread::sleep_for(delay);
  };
  const auto call = [&] {
    if (rank == size - 1) std::this_thread::sleep_for(delay);
  };
  const platform::Stopwatch whole;
  const auto times = platform::time_calls(transport, prepare, call, platform::exactly(2));
  EXPECT_LE(times.own[0] + times.own[1], whole.seconds() - 2 * delay.count());
  EXPECT_EQ(prepared, 2);
  EXPECT_GE(std::ranges::min(times.slowest), delay.count());
  EXPECT_EQ(times.communication, (Numbers{0, 0}));
}

TEST_F(OnRanks, MessagesWithinACallCountAsCommunication) {
  const auto times =
      platform::time_calls(transport, {}, [&] { total_of_ranks(transport, 1); }, platform::exactly(1));
  EXPECT_EQ(times.communication[0] > 0, size > 1);
  EXPECT_LE(times.communication[0], times.own[0]);
}

TEST_F(OnRanks, SumsHaveTheSameBitsEverywhere) {
  Numbers values = Dice(context.communicator.rank).numbers(20001);
  sum_over_ranks(context, values);
  Numbers first = values;
  broadcast(context, first);
  EXPECT_EQ(values, first);
}

TEST_F(OnRanks, GatheringFillsInTheRowsOfTheOthers) {
  for (const int rows : {0, 1, 2, 7}) {
    const Numbers all = Dice(1).numbers(3 * rows);
    const Range own = context.communicator.share(rows);
    Numbers values(all.size(), NAN);
    std::copy_n(all.begin() + 3 * own.begin, 3 * own.size(), values.begin() + 3 * own.begin);
    const auto on_device = to_device<double>(values);
    allgather_rows(context, View<double**>(on_device.data(), rows, 3));
    allgather_rows(context, values, 3);
    EXPECT_EQ(to_host(on_device), all);
    EXPECT_EQ(values, all);
  }
}

/// To a library that does not know a GPU, its memory is addresses that cannot be touched.
TEST_F(OnRanks, ALibraryThatFaultsOnABufferIsFoundOutAndGoesOn) {
  if (!transport) GTEST_SKIP() << "this needs a launcher";
  constexpr std::size_t bytes = 4096;
  void* const mapped = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const std::span untouchable(static_cast<std::byte*>(mapped), bytes);
  std::vector<std::byte> message(bytes, std::byte{7}), copy(bytes);
  EXPECT_FALSE(transport->sends_to_itself(untouchable, copy));
  EXPECT_FALSE(transport->sends_to_itself(message, untouchable));
  EXPECT_TRUE(transport->sends_to_itself(message, copy));
  EXPECT_EQ(copy, message);
  EXPECT_EQ(total_of_ranks(transport, 1), size);
  munmap(mapped, bytes);
}

TEST_F(OnRanks, BroadcastsComeFromRankZero) {
  const auto values = to_device<int>(Numbers{rank + 5, 2 * rank});
  broadcast(context, values);
  EXPECT_EQ(to_host(values), (Numbers{5, 0}));
}

TEST_F(OnRanks, TextsAndMaximaReachEveryRank) {
  const auto texts = texts_of_ranks(transport, std::string(context.communicator.rank, 'x'));
  ASSERT_EQ(texts.size(), size);
  for (std::size_t r = 0; r < texts.size(); ++r) EXPECT_EQ(texts[r], std::string(r, 'x'));
  EXPECT_EQ(largest_of_ranks(transport, rank - 9), size - 10);
  EXPECT_TRUE(std::isnan(largest_of_ranks(transport, rank == size - 1 ? NAN : 1)));
}

TEST_F(OnRanks, MinimaAndTotalsReachEveryRank) {
  EXPECT_EQ(least_of_ranks(transport, 9 - rank), 10 - size);
  EXPECT_TRUE(std::isnan(least_of_ranks(transport, rank == size - 1 ? NAN : 1)));
  EXPECT_EQ(total_of_ranks(transport, rank + 1), size * (size + 1) / 2);
}

TEST_F(OnRanks, NeighboursPassBuffersBothWaysRoundARing) {
  const int ahead = wrap(context.communicator.rank + 1, context.communicator.size);
  const int behind = wrap(context.communicator.rank - 1, context.communicator.size);
  const auto as_view = [](const View<std::byte*>& bytes) {
    return View<double*>(reinterpret_cast<double*>(bytes.data()), 1);
  };
  NeighbourExchange ring(context);
  ring.add_route(0, sizeof(double), ahead, behind);
  ring.add_route(1, sizeof(double), behind, ahead);
  for (const int route : {0, 1})
    Kokkos::deep_copy(context.space, as_view(ring.outgoing(route)), rank + 10 * route);
  int calls = 0;
  ring.exchange(std::array{0, 1}, [&] { ++calls; });
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(to_host(as_view(ring.incoming(0)))[0], behind);
  EXPECT_EQ(to_host(as_view(ring.incoming(1)))[0], ahead + 10);
}

TEST_F(OnRanks, AKernelThatDoesNothingOnOneRankFailsOnAll) {
  for (const char* mode : {"--no-tune", "--copies"}) {
    std::ostringstream table;
    const auto break_last_rank = [&](harness::Settings& settings) {
      settings.invoke = [&](const std::string& kernel, const std::function<void()>& call) {
        if (kernel != "velocity_projection" || rank != size - 1) call();
      };
    };
    EXPECT_EQ(app::run_program({"inputs/forms.h5", "--only", "constraints", "--repeat", "1", mode}, table,
                               table, break_last_rank),
              1);
    EXPECT_EQ(table.str().find("failed: direct v_projected") != std::string::npos, rank == 0) << table.str();
    EXPECT_EQ(table.str().find("Figure of merit"), std::string::npos);
  }
}

TEST(Tiles, RanksGetEqualWorkFromASlabInVacuum) {
  Dice dice(1);
  Structure slab{
      {{{100, 0, 0}, {0, 20, 0}, {0, 0, 20}}}, {{0.5, {{0, Numbers(13, 1.0)}, {1, Numbers(13, 1.0)}}}}, {}};
  for (int atom = 0; atom < 60; ++atom) slab.atoms.push_back({0, Vector3{20, 10, 10} + dice.vector(10)});
  constexpr GridShape points{200, 40, 40}, shape{4, 8, 8};
  const PairLayout layout(slab);
  Numbers work(7);
  std::int64_t next = 0;
  for (int rank = 0; rank < 7; ++rank) {
    const Range own = grid::share_of_tiles(slab, layout, {points, shape}, true, rank, 7);
    EXPECT_EQ(std::exchange(next, own.end), own.begin);
    const grid::Tiling tiling(slab, layout, {points, shape}, own, true);
    for (const grid::Tile& tile : tiling.tiles) work[rank] += tile.rows * (100 + tile.rows);
  }
  EXPECT_EQ(next, 50 * 5 * 5);
  EXPECT_LT(std::ranges::max(work), 1.1 * std::ranges::min(work));
}

}  // namespace
}  // namespace miniapp::test
