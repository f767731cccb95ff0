#include "app/driver.hpp"
#include "support.hpp"

namespace miniapp::test {
namespace {

std::set<std::string>& labels() {
  static std::set<std::string> seen;
  return seen;
}

TEST(Conventions, KokkosToolsSeeALabelOnEveryKernelAndRegion) {
  namespace tools = Kokkos::Tools::Experimental;
  const auto on_kernel = [](const char* label, std::uint32_t, std::uint64_t*) { labels().insert(label); };
  const auto saved = tools::get_callbacks();
  tools::set_begin_parallel_for_callback(on_kernel);
  tools::set_begin_parallel_reduce_callback(on_kernel);
  tools::set_push_region_callback([](const char* label) { labels().insert(label); });
  std::ostringstream out;
  const int status = app::run_program({"inputs/forms.h5", "--variant", "all", "--repeat", "1"}, out, out,
                                      [](harness::Settings&) {});
  tools::set_callbacks(saved);

  EXPECT_EQ(status, 0) << out.str();
  for (const std::string& label : labels())
    EXPECT_TRUE(label.starts_with("miniapp::") || label.starts_with("Kokkos") ||
                label.ends_with("GEMM") /* Kokkos Kernels' own */)
        << label;
  for (const char* label :
       {"miniapp::workload::constraints", "miniapp::constraints::small_groups", "miniapp::reduction::parent",
        "miniapp::grid_integration::force_stress", "miniapp::local_hamiltonian::apply"}) {
    EXPECT_TRUE(labels().contains(label)) << label;
  }
}

}  // namespace
}  // namespace miniapp::test
