#include "miniapp/reduction.hpp"

#include <numeric>

#include "backends/device.hpp"
#include "support.hpp"

namespace miniapp::test {
namespace {

/// Small whole numbers, whose sums are exact in every type.
std::vector<int> whole_numbers(std::int64_t count) {
  Dice dice(count);
  std::vector<int> values(count);
  for (int& value : values) value = dice.below(15) - 7;
  return values;
}

template <class T>
void expect_exact_sums(Reduction& plan) {
  for (const int length : {0, 1, 2, 127, 128, 129, 4097, 70001, 1200007}) {
    const auto values = whole_numbers(length);
    const auto on_device = to_device<T>(values);
    EXPECT_EQ(plan.sum<T>(on_device), std::accumulate(values.begin(), values.end(), 0)) << length;
    if (length == 0) continue;
    // From the second value on, the array is no longer aligned for wide loads.
    const auto result = poisoned<SumOf<T>>();
    plan.sum<T>(View<T*>(on_device.data() + 1, length - 1), result);
    EXPECT_EQ(to_host(result).front(), std::accumulate(values.begin() + 1, values.end(), 0)) << length;
  }
}

TEST(Reduction, SumsAnyLengthOfEachType) {
  for_each_variant([](Variant variant) {
    Reduction plan({}, variant);
    EXPECT_EQ(plan.variant(), variant);
    expect_exact_sums<int>(plan);
    expect_exact_sums<float>(plan);
    expect_exact_sums<double>(plan);
  });
}

TEST(Reduction, IntegerSumsDoNotWrap) {
  for_each_variant([](Variant variant) {
    EXPECT_EQ(Reduction({}, variant).sum<int>(to_device<int>(std::vector(5000, 2000000000))), 10000000000000);
  });
}

TEST(Reduction, SumsTheFirstColumnsAndIgnoresTheRest) {
  for_each_variant([](Variant variant) {
    Reduction plan({}, variant);
    for (const auto [rows, width, columns] :
         {std::array{0, 8, 6}, {1, 8, 6}, {30011, 8, 6}, {9001, 7, 7}, {777, 3, 1}, {5003, 16, 13}}) {
      auto values = converted<double>(whole_numbers(std::int64_t{rows} * width));
      Numbers expected(columns);
      for (int i = 0; i < std::ssize(values); ++i) {
        (i % width < columns ? expected[i % width] : values[i]) += i % width < columns ? values[i] : NAN;
      }
      const auto doubles = to_device<double>(values);
      const auto floats = to_device<float>(values);
      EXPECT_EQ(plan.column_sum<double>(View<double**>(doubles.data(), rows, width), columns), expected)
          << rows;
      const auto result = poisoned<double*>(columns);
      plan.column_sum<float>(View<float**>(floats.data(), rows, width), result);
      EXPECT_EQ(to_host(result), expected) << rows;
    }
  });
}

TEST(Reduction, RefusesImpossibleColumns) {
  Reduction plan({});
  EXPECT_TRUE(refuses([&] { plan.column_sum<double>(poisoned<double**>(4, 8), 9); }, "9 of 8"));
  EXPECT_TRUE(refuses([&] { plan.column_sum<double>(poisoned<double**>(4, 17), 2); }, "wider than 16"));
}

TEST(Reduction, FixedPointIsExactAndDetectsOverflow) {
  constexpr std::int64_t huge = std::numeric_limits<std::int64_t>::max();
  for_each_variant([&](Variant variant) {
    const auto sum = [&](const std::vector<FixedPoint>& values) {
      return Reduction({}, variant).sum<FixedPoint>(to_device<FixedPoint>(values));
    };
    std::vector<FixedPoint> values(40000, {huge});  // the partial sums overflow, but the total does not
    values.resize(80000, {-huge});
    values.push_back({-3});
    EXPECT_EQ(sum(values).value().scaled, -3);
    EXPECT_EQ(sum({{huge - 1}, {1}}).value().scaled, huge);
    EXPECT_EQ(sum({{-huge}, {-1}}).value().scaled, -huge - 1);
    EXPECT_TRUE(sum({{-huge}, {-2}}).overflowed());
    EXPECT_TRUE(sum({{huge}, {huge}, {2}}).overflowed());  // which wraps to exactly 0
    EXPECT_THROW(sum({{huge}, {1}}).value(), std::overflow_error);
  });
}

TEST(Reduction, OrFindsAnyValueThatIsNotZero) {
  for_each_variant([](Variant variant) {
    Reduction plan({}, variant);
    std::vector<int> values(100003);
    EXPECT_FALSE(plan.any<int>(View<int*>()));
    EXPECT_FALSE(plan.any<int>(to_device<int>(values)));
    for (const int at : {0, 31, 50000, 100002}) {
      values[at] = 2;
      EXPECT_TRUE(plan.any<int>(to_device<int>(values))) << at;
      const auto result = poisoned<int>();
      plan.any<std::uint8_t>(to_device<std::uint8_t>(values), result);
      EXPECT_EQ(to_host(result).front(), 1) << at;
      values[at] = 0;
    }
  });
}

TEST(Reduction, ReachesPastTwoToThe32) {
  constexpr std::int64_t length = (std::int64_t{1} << 32) + 5;
  if (backend::device_memory().available < 2 * length) GTEST_SKIP() << "needs 9 GB of free memory";
  const ExecutionSpace space;
  const auto values = zeros<std::uint8_t*>(space, "test::flags", length);
  Kokkos::deep_copy(space, View<std::uint8_t*>(values.data() + length - 1, 1), 1);
  for_each_variant([&](Variant variant) {
    Reduction plan({}, variant);
    EXPECT_TRUE(plan.any<std::uint8_t>(values));
    EXPECT_FALSE(plan.any<std::uint8_t>(View<std::uint8_t*>(values.data(), length - 1)));
  });
}

TEST(Reduction, RepeatsBitForBit) {
  const auto values = to_device<double>(Dice(1).numbers(1000003));
  for_each_variant([&](Variant variant) {
    Reduction plan({}, variant);
    const double first = plan.sum<double>(values);
    for (int call = 0; call < 5; ++call) EXPECT_EQ(plan.sum<double>(values), first);
  });
}

}  // namespace
}  // namespace miniapp::test
