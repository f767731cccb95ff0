// A small error in any kernel of an SCF must fail, with no help from stored answers.

#include <utility>

#include "app/driver.hpp"
#include "input_file.hpp"
#include "support.hpp"
#include "workloads/kinds.hpp"
#include "workloads/scf/finite_differences.hpp"
#include "workloads/scf/input.hpp"

namespace miniapp::test {
namespace {

constexpr double planted_error = 1e-3;

/// Two atoms have Gaussian orbitals, projectors and cores. The few iterations leave the SCF far from
/// converged.
Contents two_atoms(const std::string& kind, const std::string& xc = "pbe", double smearing = 0) {
  constexpr int points = 101;
  constexpr double spacing = 0.04, reach = (points - 1) * spacing;
  const auto table = [](const std::function<double(double)>& f) {
    io::Array array{{points}, Numbers(points)};
    for (int i = 0; i < points; ++i) array.values[i] = f(i * spacing);
    return array;
  };
  const auto confined = [](double r) {
    return std::exp(-r * r / 2) * std::pow(1 - r * r / (reach * reach), 3);
  };
  Numbers orbitals = table(confined).values;
  std::ranges::copy(table([&](double r) { return r * confined(r); }).values, std::back_inserter(orbitals));
  const std::string pseudopotential = "species/H/pseudopotential/";
  return {{{"kind", kind}, {"xc", xc}},
          {{"grid", {16, 16, 16}},
           {"cutoff", {5}},
           {"iterations", {2}},
           {"smearing", {smearing}},
           {"species/H/atomic_number", {1}},
           {"species/H/valence", {1}},
           {"species/H/spacing", {spacing}}},
          {{"cell", {{3, 3}, {5, 0.3, 0, -0.2, 5.4, 0.4, 0.5, 0, 5.2}}},
           {"atomic_numbers", {{2}, {1, 1}}},
           {"positions", {{2, 3}, {0.1, 0.2, 0.3, 1.2, 1.1, -0.4}}},
           {"species/H/angular_momenta", {{2}, {0, 1}}},
           {"species/H/orbitals", {{2, points}, orbitals}},
           {pseudopotential + "radii", table([](double r) { return r; })},
           {pseudopotential + "weights", table([](double) { return spacing; })},
           {pseudopotential + "local", table([](double r) { return -std::erf(2 * r + 1e-9) / (r + 5e-10); })},
           {pseudopotential + "density",
            table([](double r) { return 4 / std::sqrt(pi) * r * r * std::exp(-r * r); })},
           {pseudopotential + "core_density", table([](double r) { return 0.4 * std::exp(-5 * r * r); })},
           {pseudopotential + "angular_momenta", {{1}, {0}}},
           {pseudopotential + "strengths", {{1}, {0.5}}},
           {pseudopotential + "projectors",
            {{1, points}, table([](double r) { return r * std::exp(-2 * r * r); }).values}}}};
}

io::Group job_in(const InputFile& file) {
  return io::Group::open_input(file.path()).group("workloads").group("job");
}

/// Kokkos Tools keep this list of the newest array with each label.
std::map<std::string, View<double*>>& arrays() {
  static std::map<std::string, View<double*>> newest;
  return newest;
}

struct Plant {
  std::string kind, phase, array;
};

class ScfWithAPlantedError : public testing::TestWithParam<Plant> {
 protected:
  void SetUp() override {
    Kokkos::Tools::Experimental::set_allocate_data_callback(
        [](Kokkos::Tools::SpaceHandle, const char* label, const void* start, std::uint64_t bytes) {
          // A view's numbers follow Kokkos's header.
          auto* header = static_cast<Kokkos::Impl::SharedAllocationHeader*>(const_cast<void*>(start));
          arrays()[label] = View<double*>(reinterpret_cast<double*>(header + 1), bytes / sizeof(double));
        });
  }
  void TearDown() override {
    Kokkos::Tools::Experimental::set_allocate_data_callback(nullptr);
    arrays().clear();
  }

  /// The phase's output grows by this fraction, once in each iteration.
  static void plant(harness::Settings& settings, double error) {
    settings.invoke = [error, due = true](const std::string& phase,
                                          const std::function<void()>& call) mutable {
      call();
      if (phase == "potential") due = true;
      if (phase != GetParam().phase || !std::exchange(due, false)) return;
      harness::Output(arrays().at("miniapp::dft::" + GetParam().array))
          .alter(ExecutionSpace(), [&](std::span<double> values) {
            for (double& value : values) value *= 1 + error;
          });
    };
  }
};

TEST_P(ScfWithAPlantedError, FailsInEveryVariantAndWhenReplicated) {
  const InputFile file(two_atoms(GetParam().kind));
  const auto verified = [&](harness::Settings settings, double error) {
    plant(settings, error);
    io::WorkloadReport report{.name = "job", .kind = GetParam().kind, .problem = {}};
    harness::run_workload(*workloads::read_workload(job_in(file), settings), settings, report);
    return report.verified();
  };
  for_each_variant([&](Variant variant) {
    EXPECT_TRUE(verified({.variants = {variant}, .replicate = {2, 1, 1}}, 0));
    EXPECT_FALSE(verified({.variants = {variant}, .replicate = {2, 1, 1}}, planted_error));
  });
  std::ostringstream table;
  EXPECT_EQ(
      app::run_program({file.path()}, table, table, [](auto& settings) { plant(settings, planted_error); }),
      1)
      << table.str();
}

INSTANTIATE_TEST_SUITE_P(
    An, ScfWithAPlantedError,
    testing::Values(Plant{"lcao_scf", "potential_matrix", "blocks"},
                    Plant{"lcao_scf", "eigensolver", "vectors"},
                    Plant{"lcao_scf", "density_matrix", "blocks"},
                    Plant{"lcao_scf", "density", "output_density"},
                    Plant{"lcao_scf", "force_stress", "forces"}, Plant{"lcao_scf", "force_stress", "stress"},
                    Plant{"pw_scf", "apply_gamma", "images"}, Plant{"pw_scf", "density", "output_density"}),
    [](const auto& instance) {
      return instance.param.kind + "_" + instance.param.phase + "_" + instance.param.array;
    });

void untimed(const std::string& /*phase*/, const std::function<void()>& work) { work(); }

/// The result says whether the forces and the stress pass once they have been made this much too large.
std::vector<bool> verdicts(const Contents& contents, dft::BasisKind basis, double error) {
  const InputFile file(contents);
  const harness::Settings settings{.replicate = {1, 2, 1}};
  const dft::Model model = workloads::KohnShamInput(job_in(file), settings, basis).whole();
  dft::Scf scf({}, model, Variant::best, untimed);
  scf.iterate({.least_steps = 4});
  dft::Derivatives derivatives = scf.derivatives();
  derivatives.add_positions(derivatives.by_position, error);
  derivatives.add_strain(derivatives.by_strain, error);
  std::vector<bool> passed;
  for (const io::Check& check : workloads::check_derivatives(scf, derivatives, model.electrons()))
    passed.push_back(check.passed());
  return passed;
}

TEST(ScfDerivatives, AreThoseOfFiniteDifferencesAfterOneIteration) {
  for (const auto& [kind, basis] :
       {std::pair("lcao_scf", dft::BasisKind::orbitals), {"pw_scf", dft::BasisKind::plane_waves}}) {
    for (const auto& [xc, smearing] : {std::pair("lda", 0.0), {"pbe", 0.2}}) {
      SCOPED_TRACE(text(kind, " ", xc));
      EXPECT_EQ(verdicts(two_atoms(kind, xc, smearing), basis, 0), std::vector(2, true));
      EXPECT_EQ(verdicts(two_atoms(kind, xc, smearing), basis, planted_error), std::vector(2, false));
    }
  }
}

TEST(Lobpcg, KeepsItsBandsLongAfterSomeHaveConverged) {
  for (const auto& [replicas, bands] : {std::pair(1, 8.0), {2, 4.0}, {2, 6.0}}) {
    Contents contents = two_atoms("pw_scf", "pbe", 0.2);
    contents.attributes["bands"] = {bands};
    const InputFile file(contents);
    const harness::Settings settings{.replicate = {replicas, 1, 1}};
    dft::Scf scf({}, workloads::KohnShamInput(job_in(file), settings, dft::BasisKind::plane_waves).whole(),
                 Variant::best, untimed);
    for (int iteration = 0; iteration < 10; ++iteration) {
      scf.iterate({.least_steps = 40});
      const dft::BandEnergy energy = scf.band_energy();
      ASSERT_NEAR(energy.eigenvalues, energy.bare + energy.in_potential, 1e-9) << bands;
    }
  }
}

}  // namespace
}  // namespace miniapp::test
