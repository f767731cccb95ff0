#include <gtest/gtest.h>

#include <regex>

#include "app/driver.hpp"

namespace miniapp::test {
namespace {

struct SelfTestOutcome {
  app::ExitStatus status;
  std::string report;

  bool has(const std::string& pattern) const { return std::regex_search(report, std::regex(pattern)); }
};

SelfTestOutcome self_test(const decltype(harness::Settings::invoke)& invoke) {
  std::ostringstream out;
  const app::ExitStatus status = app::run_program(
      {"--self-test"}, out, out, [&](harness::Settings& settings) { settings.invoke = invoke; });
  return {status, out.str()};
}

TEST(SelfTest, NamesAKernelThatIsWrongAndGoesOn) {
  const SelfTestOutcome outcome = self_test([](const std::string& name, const std::function<void()>& call) {
    if (name != "shift_3") call();
  });
  SCOPED_TRACE(outcome.report);
  EXPECT_EQ(outcome.status, app::failed);
  EXPECT_TRUE(outcome.has("shift_3 .* FAIL\n +failed in parent half: "));
  EXPECT_TRUE(outcome.has("shift_4 .* PASS"));
  EXPECT_TRUE(outcome.has("\nFAIL: "));
}

TEST(SelfTest, NamesALibraryThatFailsAndGoesOn) {
  const SelfTestOutcome outcome = self_test([](const std::string& name, const std::function<void()>& call) {
    if (name == "transforms of planes, double" || name == "potential") throw ResourceError("no such kernel");
    call();
  });
  SCOPED_TRACE(outcome.report);
  EXPECT_EQ(outcome.status, app::no_resources);
  EXPECT_TRUE(outcome.has("transforms of planes, double +FAIL: no such kernel"));
  EXPECT_TRUE(outcome.has("lcao_scf\n +FAIL: no such kernel"));
  EXPECT_TRUE(outcome.has("column_sum .* PASS"));
}

}  // namespace
}  // namespace miniapp::test
