// Verification must be able to fail. These run the whole program, with faults put into its kernels.

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "app/driver.hpp"
#include "support.hpp"

namespace miniapp::test {
namespace {

struct Outcome {
  int status;
  std::string table;
  std::string report;
};

/// Runs one workload of a shipped input, without ever launching the named kernel.
Outcome run_without(const std::string& input, const std::string& workload, const std::string& skipped) {
  const auto file = std::filesystem::temp_directory_path() / text("miniapp-test-", getpid(), ".json");
  std::ostringstream table;
  const int status =
      app::run_program({input, "--only", workload, "--repeat", "1", "--json", file}, table, table,
                       [&](harness::Settings& settings) {
                         settings.invoke = [&](const std::string& kernel, const std::function<void()>& call) {
                           if (kernel != skipped) call();
                         };
                       });
  const std::string report = text(std::ifstream(file).rdbuf());
  std::filesystem::remove(file);
  return {status, table.str(), report};
}

struct Kernels {
  std::string input, workload;
  std::vector<std::string> names;
};

class WritesNothing : public testing::TestWithParam<Kernels> {};

TEST_P(WritesNothing, EndsInFailWithNoFigureOfMerit) {
  const auto& [input, workload, names] = GetParam();
  const Outcome sound = run_without(input, workload, "");
  ASSERT_EQ(sound.status, 0) << sound.table;
  EXPECT_NE(sound.table.find("Figure of merit"), std::string::npos);
  EXPECT_NE(sound.report.find("figure_of_merit"), std::string::npos);

  for (const std::string& kernel : names) {
    const Outcome outcome = run_without(input, workload, kernel);
    SCOPED_TRACE(outcome.table);
    EXPECT_EQ(outcome.status, 1);
    const std::size_t row = outcome.table.find("\n  " + kernel + " ");
    ASSERT_NE(row, std::string::npos) << kernel;
    EXPECT_EQ(outcome.table.substr(outcome.table.find('\n', row + 1) - 4, 4), "FAIL") << kernel;
    EXPECT_EQ(outcome.table.find("Figure of merit"), std::string::npos);
    EXPECT_EQ(outcome.report.find("figure_of_merit"), std::string::npos);
  }
}

INSTANTIATE_TEST_SUITE_P(
    AKernelThat, WritesNothing,
    testing::Values(
        Kernels{"inputs/forms.h5",
                "grid_integration",
                {"potential_matrix", "density", "force_stress", "kinetic_density"}},
        Kernels{"inputs/forms.h5",
                "local_hamiltonian",
                {"apply_complex", "apply_gamma", "subspace_matrix", "apply_spinors", "density_gamma"}},
        Kernels{"inputs/forms.h5", "constraints", {"lincs", "velocity_projection"}},
        Kernels{"inputs/lattice.h5", "halo", {"shift_0", "shift_3", "shift_4", "shift_7", "laplacian"}},
        Kernels{"inputs/forms.h5", "or", {"logical_or"}},
        Kernels{"inputs/water.h5", "reduction_sum", {"sum"}},
        Kernels{"inputs/water.h5", "reduction_virial", {"column_sum"}}),
    [](const auto& instance) { return instance.param.workload; });

TEST(Verification, AnScfFailsWithoutOneOfItsKernels) {
  for (const auto& [workload, part] :
       {std::pair("lcao_scf", "density"), {"lcao_scf", "force_stress"}, {"pw_scf", "density"}}) {
    const Outcome outcome = run_without("inputs/water.h5", workload, part);
    SCOPED_TRACE(outcome.table);
    EXPECT_EQ(outcome.status, 1);
    // Found by the checks that need no stored answer.
    EXPECT_NE(outcome.table.find(part == std::string("density") ? "failed: levels" : "failed: forces"),
              std::string::npos);
    EXPECT_EQ(outcome.report.find("figure_of_merit"), std::string::npos);
  }
}

TEST(Verification, ANanFailsWhereverItIs) {
  for (const Numbers& values : {Numbers{NAN, 1, 1}, {1, NAN, 1}, {1, 1, NAN}, {1, INFINITY, 1}}) {
    const Numbers ones(3, 1.0);
    EXPECT_FALSE((io::Check{"", relative_error(values, ones), 1e9}.passed()));
    EXPECT_FALSE((io::Check{"", relative_error(ones, values), 1e9}.passed()));
  }
}

TEST(Verification, ASumMayMissByAFractionOfItselfOrOfItsTerms) {
  const harness::SumTolerance tolerance{1e-3, 1e-6};
  EXPECT_TRUE(tolerance.check("", 1.0009, 1, 10).passed());
  EXPECT_FALSE(tolerance.check("", 1.0011, 1, 10).passed());
  EXPECT_TRUE(tolerance.check("", 9e-6, 1e-20, 10).passed());
  EXPECT_FALSE(tolerance.check("", 11e-6, 1e-20, 10).passed());
  for (const double size : {NAN, INFINITY}) EXPECT_FALSE(tolerance.check("", 2, 1, size).passed());
}

TEST(Verification, AKernelWithNoChecksHasNotPassed) { EXPECT_FALSE(io::KernelReport().verified()); }

}  // namespace
}  // namespace miniapp::test
