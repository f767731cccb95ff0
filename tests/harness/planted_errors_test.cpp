// A small error in any output of any kernel must fail, with no help from stored answers.

#include <utility>

#include "app/driver.hpp"
#include "harness/small_problems.hpp"
#include "support.hpp"
#include "workloads/kinds.hpp"

namespace miniapp::test {
namespace {

using harness::Precision;

struct Level {
  const char* name;
  Precision precision;
  double error;  ///< A planted error is this fraction of the output.
};
constexpr Level in_double{"double", Precision::bits64, 1e-3}, in_single{"single", Precision::bits32, 1e-2},
    in_half{"half", Precision::bits16, 1e-2};

struct Problem {
  std::string name;
  Contents contents;
  /// Each kernel has this many outputs.
  std::map<std::string, std::size_t> kernels;
  std::vector<Level> levels = {in_double, in_single};
};

std::vector<harness::Output> outputs_of(const harness::Kernel& kernel) {
  std::vector<harness::Output> all = kernel.outputs;
  for (const harness::Output& output : kernel.in_place) all.push_back(output);
  return all;
}

harness::Output::Change in_every_value(double error) {
  return [error](std::span<double> values) {
    for (double& value : values) value *= 1 + error;
  };
}

/// The value is near the end, so that it belongs to the last replica.
harness::Output::Change in_one_value(double error) {
  return [error](std::span<double> values) {
    values[values.size() * 7 / 8] += error * harness::largest_magnitude(values);
  };
}

using Hook = std::function<void(const harness::Kernel&)>;

Hook planting(const std::string& name, std::size_t output, const harness::Output::Change& change) {
  return [=](const harness::Kernel& kernel) {
    if (kernel.name == name) outputs_of(kernel).at(output).alter(ExecutionSpace(), change);
  };
}

/// This is the program without its measurement of the machine, which takes far longer than these problems.
io::WorkloadReport run(const InputFile& file, const harness::Settings& settings) {
  const io::Group group = io::Group::open_input(file.path()).group("workloads").group("job");
  io::WorkloadReport report{.name = "job", .kind = group.string("kind"), .problem = {}};
  harness::run_workload(*workloads::read_workload(group, settings), settings, report);
  return report;
}

void expect_every_error_to_fail(const Problem& problem, const InputFile& file, const Level& level,
                                harness::Settings settings) {
  std::map<std::string, std::size_t> seen;
  settings.before_checks = [&](const harness::Kernel& kernel) {
    seen[kernel.name] = outputs_of(kernel).size();
    for (const harness::Output& output : outputs_of(kernel))
      output.alter(ExecutionSpace(), in_every_value(0));
  };
  ASSERT_TRUE(run(file, settings).verified());
  ASSERT_EQ(seen, problem.kernels);

  std::map<std::string, harness::Output::Change> changes{{"every value", in_every_value(level.error)}};
  if (level.precision == Precision::bits64) changes["one value"] = in_one_value(level.error);
  for (const auto& [name, outputs] : problem.kernels) {
    for (std::size_t output = 0; output < outputs; ++output) {
      for (const auto& [where, change] : changes) {
        settings.before_checks = planting(name, output, change);
        const io::WorkloadReport report = run(file, settings);
        SCOPED_TRACE(text(where, " of output ", output, " of ", name));
        EXPECT_FALSE(std::ranges::find(report.kernels, name, &io::KernelReport::name)->verified());
        EXPECT_FALSE(report.verified());
        EXPECT_EQ(report.figure_of_merit(), nullptr);
      }
    }
  }
}

class PlantedError : public testing::TestWithParam<Problem> {};

TEST_P(PlantedError, FailsInEveryKernelPrecisionAndVariant) {
  const InputFile file(GetParam().contents);
  for (const Level& level : GetParam().levels) {
    for (const GridShape replicas : {GridShape{1, 1, 1}, {2, 1, 2}}) {
      SCOPED_TRACE(text(level.name, " precision, ", point_count(replicas), " replicas"));
      for_each_variant([&](Variant variant) {
        expect_every_error_to_fail(
            GetParam(), file, level,
            {.variants = {variant}, .precision = level.precision, .replicate = replicas, .repeat = 1});
      });
    }
  }
}

TEST_P(PlantedError, EndsTheProgramWithStatus1) {
  const InputFile file(GetParam().contents);
  const std::string kernel = GetParam().kernels.begin()->first;
  for (const Level& level : GetParam().levels) {
    std::ostringstream table;
    const auto plant = [&](harness::Settings& settings) {
      settings.before_checks = planting(kernel, 0, in_every_value(level.error));
    };
    EXPECT_EQ(app::run_program({file.path(), "--repeat", "1", "--variant", "all", "--replicate", "2x1x2",
                                "--precision", level.name},
                               table, table, plant),
              1)
        << table.str();
  }
}

std::vector<Problem> problems() {
  const std::map<std::string, std::size_t> grid{
      {"density", 1},         {"potential_matrix", 1},          {"force_stress", 2},
      {"kinetic_density", 1}, {"meta_gga_potential_matrix", 1}, {"meta_gga_force_stress", 2}};
  const std::map<std::string, std::size_t> bands{
      {"apply_complex", 1},   {"apply_gamma", 1},     {"subspace_matrix", 1}, {"apply_potential", 1},
      {"apply_spin_up", 1},   {"apply_spin_down", 1}, {"apply_spinors", 1},   {"apply_interstitial", 2},
      {"density_complex", 1}, {"density_gamma", 1}};
  std::map<std::string, std::size_t> shifts{{"laplacian", 1}};
  for (int direction = 0; direction < 8; ++direction) shifts[text("shift_", direction)] = 1;
  const std::vector<Level> with_half{in_double, in_single, in_half};
  return {{"grid_integration", small_grid_integration(), grid},
          {"sparse_grid_integration", sparse_grid_integration(), grid, {in_double}},
          {"local_hamiltonian", small_local_hamiltonian(), bands},
          {"constraints", small_constraints(), {{"lincs", 3}, {"velocity_projection", 1}}},
          {"full_links", small_lattice(4, 18), shifts, with_half},
          {"compressed_links", small_lattice(1, 8), shifts, with_half},
          {"sum", small_reduction("sum"), {{"sum", 1}}},
          {"sum_of_ints", small_reduction("sum", "int"), {{"sum", 1}}, {in_double}},
          {"sum_in_fixed_point", small_reduction("sum", "fixed"), {{"sum", 1}}, {in_double}},
          {"columns", small_reduction("columns"), {{"column_sum", 1}}},
          {"logical_or", small_reduction("or"), {{"logical_or", 1}}, {in_double}}};
}

INSTANTIATE_TEST_SUITE_P(ASmall, PlantedError, testing::ValuesIn(problems()),
                         [](const auto& instance) { return instance.param.name; });

/// Kokkos Tools see this many launches by the parent's shift.
int& parent_launches() {
  static int count = 0;
  return count;
}

TEST(Plaquette, AnErrorInOneVariantsShiftsFailsThatVariantAlone) {
  namespace tools = Kokkos::Tools::Experimental;
  const InputFile file(small_lattice(4, 12));
  harness::Settings settings{.variants = backend::variants_named("all"), .repeat = 1};
  // Every second shift that the parent makes for the plaquette is left out.
  bool parent_was_seen = false;
  settings.invoke = [&](const std::string& kernel, const std::function<void()>& call) {
    if (kernel == "plaquette" && std::exchange(parent_was_seen, false)) return;
    const int before = parent_launches();
    call();
    parent_was_seen = kernel == "plaquette" && parent_launches() > before;
  };
  const auto saved = tools::get_callbacks();
  tools::set_begin_parallel_for_callback([](const char* label, std::uint32_t, std::uint64_t*) {
    if (std::string_view(label).ends_with("parent_interior")) ++parent_launches();
  });
  const io::WorkloadReport report = run(file, settings);
  tools::set_callbacks(saved);

  std::vector<std::string> failed;
  for (const io::KernelReport& kernel : report.kernels) {
    if (!kernel.verified()) failed.push_back(kernel.name + " " + kernel.variant);
  }
  EXPECT_EQ(failed, std::vector<std::string>{"shift_0 parent"});
}

}  // namespace
}  // namespace miniapp::test
