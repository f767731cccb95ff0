// What the program does when a kernel throws. The faults are planted, since no input is known to cause them.

#include <Kokkos_Core.hpp>
#include <gtest/gtest.h>

#include "app/driver.hpp"
#include "comm/transport.hpp"

namespace miniapp::test {
namespace {

void expect_ending(int status, const std::string& words, const std::function<void()>& fault) {
  std::ostringstream table, errors;
  const auto plant = [&](harness::Settings& settings) {
    settings.invoke = [&](const std::string&, const std::function<void()>&) { fault(); };
  };
  EXPECT_EQ(app::run_program({"inputs/forms.h5", "--only", "or"}, table, errors, plant), status)
      << errors.str();
  EXPECT_NE(errors.str().find(words), std::string::npos) << errors.str();
  EXPECT_EQ(errors.str().find("bug") != std::string::npos, status == app::internal_error) << errors.str();
}

TEST(Failures, ABugIsNotBlamedOnTheMachineOrTheInput) {
  expect_ending(4, "a bug in miniapp: unreachable", [] { throw std::logic_error("unreachable"); });
  expect_ending(4, "no such key", [] { throw std::out_of_range("no such key"); });
  expect_ending(4, "stoi", [] { throw std::invalid_argument("stoi"); });
  expect_ending(4, "overflow", [] { throw std::overflow_error("overflow"); });
  expect_ending(4, "internal error", [] { throw std::bad_optional_access(); });
  expect_ending(4, "unknown type", [] { throw 1; });
}

TEST(Failures, TheMachineAndTheInputKeepTheirStatuses) {
  expect_ending(2, "unusable", [] { throw InputError("unusable"); });
  expect_ending(3, "device lost", [] { throw ResourceError("device lost"); });
  expect_ending(3, "out of memory", [] { throw std::bad_alloc(); });
  // A real allocation that fails would end a build with sanitizers, so this calls what Kokkos would.
  expect_ending(3, "failed to allocate", [] { Kokkos::Impl::throw_bad_alloc("Host", 1, "array"); });
}

/// The last rank cannot launch a family's kernels unless one parameter keeps the value that it first had.
struct FussyDevice {
  std::shared_ptr<LaunchParameters> launch;
  std::string family, parameter;
  std::optional<int> first_value = {};
  int refusals = 0;

  void on_launch(const std::string& label) {
    const auto found = launch->used().find(family + "." + parameter);
    if (found == launch->used().end() || label.find(family) == std::string::npos) return;
    if (!first_value) first_value = found->second;
    if (found->second == first_value) return;
    ++refusals;
    throw ResourceError("too much shared memory");
  }
};

/// A reduction's trial ends with a sum over ranks, and a Laplacian's exchanges halos.
TEST(FailuresOnRanks, ATrialThatOneRankCannotLaunchIsDropped) {
  namespace tools = Kokkos::Tools::Experimental;
  static FussyDevice device;
  const auto ranks = join_ranks();
  const bool is_last = !ranks || ranks->rank() == ranks->size() - 1;
  for (const auto& [workload, family, parameter] :
       {std::array<std::string, 3>{"reduction_virial", "reduction", "teams"},
        {"covariant_derivative", "covariant_derivative", "laplacian_slab"}}) {
    device = {std::make_shared<LaunchParameters>(), family, parameter};
    const auto saved = tools::get_callbacks();
    if (is_last)
      tools::set_begin_parallel_for_callback(
          [](const char* label, std::uint32_t, std::uint64_t*) { device.on_launch(label); });
    std::ostringstream out;
    const int status =
        app::run_program({"inputs/water.h5", "--only", workload, "--variant", "portable", "--repeat", "1",
                          "--tune-seconds", "100", "--tune-cache", ""},
                         out, out, [](harness::Settings& settings) { settings.launch = device.launch; });
    tools::set_callbacks(saved);
    EXPECT_EQ(status, 0) << out.str();
    EXPECT_EQ(device.refusals > 0, is_last) << family;
  }
}

}  // namespace
}  // namespace miniapp::test
