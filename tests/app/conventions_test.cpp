#include "app/driver.hpp"
#include "support.hpp"

namespace miniapp::test {
namespace {

std::set<std::string>& labels() {
  static std::set<std::string> seen;
  return seen;
}

/// Runs the program, and expects Kokkos Tools to see these labels, and none that is not the project's own.
void expect_labels(const std::vector<std::string>& arguments, const std::vector<std::string>& wanted) {
  namespace tools = Kokkos::Tools::Experimental;
  const auto on_kernel = [](const char* label, std::uint32_t, std::uint64_t*) { labels().insert(label); };
  const auto saved = tools::get_callbacks();
  labels().clear();
  tools::set_begin_parallel_for_callback(on_kernel);
  tools::set_begin_parallel_reduce_callback(on_kernel);
  tools::set_push_region_callback([](const char* label) { labels().insert(label); });
  std::ostringstream out;
  const int status = app::run_program(arguments, out, out, [](harness::Settings&) {});
  tools::set_callbacks(saved);

  EXPECT_EQ(status, 0) << out.str();
  for (const std::string& label : labels())
    EXPECT_TRUE(label.starts_with("miniapp::") || label.starts_with("Kokkos") ||
                label.ends_with("GEMM") /* Kokkos Kernels' own */)
        << label;
  for (const std::string& label : wanted) EXPECT_TRUE(labels().contains("miniapp::" + label)) << label;
}

TEST(Conventions, KokkosToolsSeeALabelOnEveryKernelAndRegion) {
  expect_labels({"inputs/forms.h5", "--variant", "all", "--repeat", "1"},
                {"workload::constraints", "plan::constraints::parent", "kernel::lincs",
                 "constraints::small_groups", "reduction::set_up", "reduction::parent",
                 "grid_integration::force_stress", "local_hamiltonian::apply"});
}

TEST(Conventions, KokkosToolsSeeARegionRoundEachPhaseOfAnScf) {
  expect_labels({"inputs/water.h5", "--only", "lcao_scf"},
                {"plan::lcao_scf::best", "scf::potential", "scf::potential_matrix", "scf::eigensolver",
                 "scf::density", "scf::mixing"});
}

}  // namespace
}  // namespace miniapp::test
