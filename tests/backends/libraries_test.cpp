// Each of a back end's functions is compared, alone, with its definition.

#include <gtest/gtest.h>

#include "backends/eigensolver_limit.hpp"
#include "harness/back_end_checks.hpp"

namespace miniapp::test {
namespace {

TEST(BackEnd, EachFunctionFollowsItsDefinition) {
  const harness::Settings settings;
  const auto checks = harness::back_end_checks(settings);
  ASSERT_FALSE(checks.empty());
  for (const auto& [name, tolerance, error] : checks) EXPECT_LE(error(), tolerance) << name;
}

TEST(BackEnd, AFunctionThatDoesNothingFailsItsCheck) {
  const harness::Settings idle{.invoke = [](const std::string&, const std::function<void()>&) {}};
  for (const auto& [name, tolerance, error] : harness::back_end_checks(idle))
    EXPECT_FALSE(error() <= tolerance) << name;
}

TEST(BackEnd, FindsWhereAWorkspaceOverflows32Bits) {
  const auto in_32_bits = [](int n) {
    return static_cast<std::int32_t>(1 + 6 * n + std::int64_t{2} * n * n);
  };
  EXPECT_EQ(backend::largest_order_with(in_32_bits), 32766);
  // The largest frozen problem has 11,776 orbitals.
  EXPECT_GT(backend::largest_eigenproblem(), 11776);
}

}  // namespace
}  // namespace miniapp::test
