// The values are 1, 2, 3, ..., whose sums are exact in every type.

#include <miniapp/reduction.hpp>

#include <limits>

#include "support.hpp"

namespace released::reduction {

using miniapp::FixedPoint;
using miniapp::FixedPointSum;
using miniapp::Reduction;
using miniapp::SumOf;

constexpr int rows = 125, width = 8, columns = 6, length = rows * width;
constexpr std::int64_t fixed_point_one = std::int64_t{1} << 32;

static_assert(Reduction::widest_row == 16);
static_assert(std::is_same_v<SumOf<int>, std::int64_t> && std::is_same_v<SumOf<FixedPoint>, FixedPointSum>);
static_assert(std::is_same_v<SumOf<float>, double> && std::is_same_v<SumOf<double>, double>);

template <class T>
T from_whole(int whole) {
  if constexpr (std::is_same_v<T, FixedPoint>) {
    return FixedPoint{whole * fixed_point_one};
  } else {
    return static_cast<T>(whole);
  }
}

template <class Sum>
Numbers to_numbers(const std::vector<Sum>& sums) {
  Numbers numbers;
  for (const Sum& sum : sums) {
    if constexpr (std::is_same_v<Sum, FixedPointSum>) {
      numbers.push_back(static_cast<double>(sum.value().scaled) / fixed_point_one);
    } else {
      numbers.push_back(static_cast<double>(sum));
    }
  }
  return numbers;
}

template <class T>
void check_sums(Reduction& plan, const std::string& type) {
  std::vector<T> series;
  for (int i = 1; i <= length; ++i) series.push_back(from_whole<T>(i));

  const Numbers total{length * (length + 1) / 2};
  const View<const T*> values = upload<T*>(series, length);
  const View<SumOf<T>> sum("sum");
  plan.sum<T>(values, sum);
  expect_near(to_numbers(download(sum)), total, 0, "a sum of " + type + " on the device");
  expect_near(to_numbers<SumOf<T>>({plan.sum(values)}), total, 0, "a sum of " + type);

  Numbers totals;
  for (int c = 1; c <= columns; ++c) totals.push_back(rows * c + width * rows * (rows - 1) / 2);
  const View<const T**> table = upload<T**>(series, rows, width);
  const View<SumOf<T>*> sums("sums", columns);
  plan.column_sum<T>(table, sums);
  expect_near(to_numbers(download(sums)), totals, 0, "columns of " + type + " on the device");
  expect_near(to_numbers(plan.column_sum(table, columns)), totals, 0, "columns of " + type);
  expect_throw<miniapp::InputError>([&] { plan.column_sum(table, width + 1); }, "a column beyond the row");
}

template <class T>
void check_any(Reduction& plan) {
  for (const int last : {0, 2}) {
    std::vector<T> flags(length);
    flags.back() = static_cast<T>(last);
    const View<const T*> values = upload<T*>(flags, length);
    const auto result = upload<int>(std::vector{-1});
    plan.any<T>(values, result);
    expect(download(result).front() == (last != 0 ? 1 : 0), "a logical or on the device");
    expect(plan.any(values) == (last != 0), "a logical or");
  }
}

void check_wide_sums(Reduction& plan) {
  constexpr int largest_int = std::numeric_limits<int>::max();
  expect(plan.sum<int>(upload<int*>(std::vector(2, largest_int), 2)) == 2 * std::int64_t{largest_int},
         "a sum of int has 64 bits");

  const FixedPoint largest{.scaled = std::numeric_limits<std::int64_t>::max()};
  const FixedPointSum sum = plan.sum<FixedPoint>(upload<FixedPoint*>(std::vector(2, largest), 2));
  expect(sum.low == 2 * static_cast<std::uint64_t>(largest.scaled) && sum.high == 0 && sum.overflowed(),
         "a fixed-point sum has 128 bits");
  expect_throw<std::overflow_error>([&] { static_cast<void>(sum.value()); },
                                    "the value of an overflowed sum");
}

void check_plan(Reduction plan, Variant asked) {
  expect_variant(asked, plan.variant());
  check_sums<int>(plan, "int");
  check_sums<float>(plan, "float");
  check_sums<double>(plan, "double");
  check_sums<FixedPoint>(plan, "fixed point");
  check_any<int>(plan);
  check_any<std::uint8_t>(plan);
  check_wide_sums(plan);
}

}  // namespace released::reduction

void released::check_reduction() {
  using namespace reduction;
  const miniapp::Context context;
  for (const Variant variant : all_variants) {
    subject = "reduction, " + name_of(variant);
    check_plan(Reduction(context, variant), variant);
  }
  subject = "reduction by default";
  check_plan(Reduction(context), Variant::best);

  const FixedPointSum minus_one{~std::uint64_t{0}, -1}, too_large{.low = 0, .high = 1};
  expect(!minus_one.overflowed() && minus_one.value().scaled == -1, "a negative sum is in range");
  expect(too_large.overflowed(), "2^64 is out of range");
}
