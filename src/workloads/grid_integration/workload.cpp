#include "comm/collectives.hpp"
#include "harness/run.hpp"
#include "math/lattice.hpp"
#include "math/structure.hpp"
#include "miniapp/grid_integration.hpp"
#include "workloads/electronic/counts.hpp"
#include "workloads/electronic/memory.hpp"
#include "workloads/electronic/periodic_fields.hpp"
#include "workloads/electronic/tolerance.hpp"
#include "workloads/electronic/work_limits.hpp"
#include "workloads/grid_integration/adjoints.hpp"
#include "workloads/grid_integration/finite_differences.hpp"
#include "workloads/grid_integration/problem.hpp"

namespace miniapp::workloads {

namespace {

using Field = std::vector<double>;

io::Check check_sample(const Context& context, const GridProblem::Sample& sample, const View<double*>& output,
                       const SumTolerance& tolerance, double term_size) {
  Field found;
  for (const std::int64_t index : sample.indices)
    found.push_back(index < 0 ? 0 : download(context.space, View<double*>(output.data() + index, 1)).front());
  sum_over_ranks(context, found);
  return tolerance.check("direct evaluation of a sample", found, sample.values, term_size);
}

class GridWorkload final : public RealWorkload<GridWorkload> {
 public:
  GridWorkload(const io::Group& group, const Settings& settings)
      : m_settings(settings),
        m_input(group, read_replicas(group, settings)),
        m_orbitals(first_orbitals(m_input.system().structure).back()),
        m_seed(read_seed(group)),
        m_matrix(group, m_orbitals, m_seed, m_input.replicas()),
        m_given_w(m_input.read_field(group, "meta_gga_potential")),
        m_meta_gga(group.flag("meta_gga", !m_given_w.empty())),
        m_cache(group.flag("cache_orbitals", false)) {
    group.allow_attributes({"kind", "grid", "seed", "meta_gga", "multi_k", "cache_orbitals", "replicate"});
    limit_orbital_work(m_input.system().structure, m_input.system().grid);
    const auto forces = 3 * std::ssize(m_input.system().structure.atoms);
    std::map<std::string, std::int64_t> answers{{"energy", 1},
                                                {"electrons", 1},
                                                {"matrix_projections", projection_count},
                                                {"density_projections", projection_count},
                                                {"forces", forces},
                                                {"stress", 3 * 3}};
    if (m_meta_gga) {
      answers.insert({{"meta_gga_matrix_projections", projection_count},
                      {"kinetic_density_projections", projection_count},
                      {"meta_gga_forces", forces},
                      {"meta_gga_stress", 3 * 3}});
    }
    read_answers(group, answers);
  }

  io::Problem problem() const override {
    const GridShape grid = m_input.grid();
    io::Problem sizes{{"atoms", {m_input.atoms()}},
                      {"orbitals", {m_orbitals * point_count(m_input.replicas())}},
                      {"grid", {grid.begin(), grid.end()}}};
    if (m_matrix.sampling() == Sampling::multi_k) sizes["multi_k"] = {1};
    return sizes;
  }

  Memory peak_memory() const override {
    const auto& [structure, grid] = std::tie(m_input.system().structure, m_input.system().grid);
    const LargestPart part = largest_part();
    const double window = sizeof(double) * static_cast<double>(m_input.window_for({{}, part.box}).size());
    const double field = sizeof(double) * part.points, matrix = sizeof(double) * part.held;
    // The fields are V, the density and a meta-GGA's W. The matrices are D and H, which the
    // checks copy from a GPU.
    const int fields = m_meta_gga ? 3 : 2;
    constexpr int matrices = 2;
    const Memory arrays{fields * field + matrices * matrix + window,
                        fields * window + (on_host ? 0 : matrices * matrix)};
    // The plans for finite differences and adjoints are gone before the timed one is made.
    Settings untimed;
    untimed.ranks = m_settings.ranks;
    const Memory differences =
        grid_integration_memory(untimed, structure, grid, {1, 1, 1}, false, m_matrix.sampling());
    const Memory timed = grid_integration_memory(m_settings, structure, grid, m_input.replicas(), m_cache,
                                                 m_matrix.sampling());
    return arrays +
           Memory{std::max(differences.device, timed.device), std::max(differences.host, timed.host)};
  }

  Traffic traffic() const override {
    const double blocks = largest_part().exchanged_bytes();
    const double sums =
        sizeof(double) * static_cast<double>(3 * m_input.atoms() + FiniteDifferences::strain_components);
    const double forces = blocks + bytes_to_sum(sums, m_settings.ranks);
    Traffic sent{{"potential_matrix", blocks}, {"density", blocks}, {"force_stress", forces}};
    if (m_meta_gga)
      sent.insert({{"meta_gga_potential_matrix", blocks},
                   {"kinetic_density", blocks},
                   {"meta_gga_force_stress", forces}});
    return sent;
  }

  template <class Real>
  void run_as(Run& run) const {
    const ExecutionSpace& space = run.space();
    const dft::System system = dft::replicated(m_input.system(), m_input.replicas());
    const GridPart part(run.context(), system.structure, system.grid, m_matrix.sampling());
    const GridProblem problem(
        m_input, system, {run.ranks(), part.box(), part.layout(), std::bind_front(&GridPart::owns, part)},
        m_matrix, m_seed);
    const Field one_v = m_input.potential(problem.window()),
                one_w = meta_gga_potential(problem.window(), one_v);
    const std::string label = "miniapp::workload::grid_integration::";
    Shared shared{run,
                  part,
                  problem,
                  sum_tolerance(m_input, std::is_same_v<Real, float>),
                  one_v,
                  one_w,
                  repeated_field<double>(space, m_input, part.box(), one_v),
                  repeated_field<double>(space, m_input, part.box(), one_w),
                  upload(space, label + "d", problem.packed_matrix()),
                  allocate<double*>(space, label + "matrix", part.layout().size()),
                  allocate<double*>(space, label + "field", point_count(part.box().extents)),
                  allocate<double*>(space, label + "stress", FiniteDifferences::strain_components),
                  allocate<double* [3]>(space, label + "forces", m_input.atoms()),
                  problem.sample_matrix(one_v),
                  problem.sample_density(false),
                  m_meta_gga ? problem.sample_density(true) : GridProblem::Sample()};
    shared.products = orbital_products(m_input.system().structure, m_input.system().grid, m_input.replicas(),
                                       run.ranks(), m_matrix.sampling());
    prepare_checks(shared);

    const auto make = [&](Variant variant) {
      return GridIntegration<Real>(run.context(), system.structure, part, variant, m_cache);
    };
    const auto exercise = [&](GridIntegration<Real>& plan) {
      part.copy_from_owners(shared.d);
      plan.density(shared.d, shared.field);
      plan.potential_matrix(shared.v_device, shared.matrix);
      plan.force_stress(shared.v_device, shared.d, shared.forces, shared.stress);
    };
    const std::string kernels = m_cache ? "cached density, potential_matrix, force_stress"
                                        : "density, potential_matrix, force_stress";
    run.for_each_tuned_plan(kernels, precision_of<Real>, make, exercise, [&](GridIntegration<Real>& plan) {
      if (m_cache)
        run.note("orbital values are cached: their evaluation counts as set-up, and not in the calls");
      std::pair<double, double> energy;
      run.offer_rate(shared.products, "orbital products/s", run_operations(shared, plan, false, energy),
                     {static_cast<double>(m_input.atoms()), "atoms/s"});
      if (m_meta_gga) run_operations(shared, plan, true, energy);
    });
  }

 private:
  /// All the variants use these arrays and expected values.
  struct Shared {
    Run& run;
    const GridPart& part;
    const GridProblem& problem;
    SumTolerance tolerance;
    Field v, w;  ///< These cover the window.
    View<double*> v_device, w_device, d;
    View<double*> matrix, field, stress;
    View<double* [3]> forces;
    GridProblem::Sample matrix_sample, density_sample, kinetic_sample;
    // In each of these lists, the first is without W and the second with it.
    std::vector<TermSizes> sizes = {};
    std::vector<FiniteDifferences> differences = {};
    std::vector<AdjointProjections> adjoints = {};
    double products = 0;

    /// `answer` records a result, and checks it against the stored one, which covers one replica of the cell.
    void answer(const StoredAnswers& stored, io::KernelReport& kernel, const std::string& name,
                const io::Shape& shape, const Field& values, double term_size, double replicas = 1) const {
      run.result(name, shape, values);
      stored.check(kernel, name, scaled(values, 1 / replicas), tolerance, term_size);
    }
  };

  LargestPart largest_part() const {
    return {m_input.system().structure, m_input.system().grid, m_input.replicas(), m_settings.ranks,
            m_matrix.sampling()};
  }

  /// The result is empty unless there are meta-GGA forms. `v` covers the same points.
  Field meta_gga_potential(const GridPoints& points, const Field& v) const {
    constexpr double default_amplitude = 0.1;
    if (!m_meta_gga) return {};
    return m_given_w.empty() ? shaped_like(v, default_amplitude, 2) : values_at(points, m_given_w);
  }

  /// The work counts the whole matrix, of which each rank owns some blocks.
  static double matrix_elements(const Context& context, const GridPart& part) {
    const std::vector<std::int64_t>& offsets = part.layout().offset;
    std::int64_t owned = 0;
    for (std::int64_t pair = 0; pair + 1 < std::ssize(offsets); ++pair)
      owned += part.owns(pair) ? offsets[pair + 1] - offsets[pair] : 0;
    return total_of_ranks(context, static_cast<double>(owned));
  }

  /// All of this is found once, on one replica, and is not timed.
  void prepare_checks(Shared& s) const {
    s.run.progress("taking finite differences");
    const dft::System& system = m_input.system();
    Context untimed;  // The report lists only the launch parameters of timed plans.
    untimed.space = s.run.space();
    untimed.communicator = s.run.context().communicator;
    const GridPart part = point_count(m_input.replicas()) == 1
                              ? s.part
                              : GridPart(untimed, system.structure, system.grid, m_matrix.sampling());
    const GridPoints points{system.grid, part.box()};
    const GridBox& window = s.problem.window().box;
    const bool known = points.box.first == window.first && points.box.extents == window.extents;
    const Field v = known ? s.v : m_input.potential(points), w = meta_gga_potential(points, v);
    const OneReplica one{system, m_matrix, s.run.ranks(), points, m_meta_gga ? 2 : 1, v, w};

    const std::vector<TermSizes> sizes = term_sizes(one);
    const auto crossing = points_near_cutoffs(one, FiniteDifferences::step_in(system.structure.cell));
    for (int form = 0; form < one.forms; ++form)
      s.differences.emplace_back(untimed, one, part, form == 1, crossing, sizes[form],
                                 Random{m_seed}.stream(sample_stream + 1));
    s.adjoints = adjoint_projections(untimed, one, part, Projections::numbers(m_seed, 0));

    const CutoffAllowance allowance = allow_for_cutoffs(one, crossing, sizes, s.tolerance.of_terms);
    s.sizes = allowance.sizes;
    if (allowance.capped) {
      s.run.note(
          "grid points lie exactly on the cutoff of orbitals that end with a slope, so rounding decides "
          "their gradients there; if a check fails, move the atoms slightly");
    }
  }

  /// One call times and checks the density, the matrix and the forces, or their meta-GGA forms. `energy`
  /// gains the integral of V rho, or of W times the kinetic density, and the scale of its rounding error.
  template <class Real>
  std::vector<const io::KernelReport*> run_operations(const Shared& s, GridIntegration<Real>& plan,
                                                      bool meta_gga,
                                                      std::pair<double, double>& energy) const {
    const Context& context = s.run.context();
    const ExecutionSpace& space = context.space;
    const std::string prefix = meta_gga ? "meta_gga_" : "";
    const View<double*> w = meta_gga ? s.w_device : View<double*>();
    const auto replicas = static_cast<double>(point_count(m_input.replicas()));
    const int form = meta_gga ? 1 : 0;
    const TermSizes& sizes = s.sizes[form];
    // Each orbital product takes this many multiply-adds, of two flops each.
    constexpr int for_density = 1, for_matrix = 1, for_forces = 2;
    constexpr int for_kinetic_density = 3, for_meta_gga_matrix = 4, for_meta_gga_forces = 8;
    const auto points = static_cast<double>(point_count(m_input.grid()));
    const double elements = matrix_elements(context, s.part);
    const auto work = [&](int multiply_adds, int fields) {
      return Work{2 * multiply_adds * s.products, sizeof(double) * (fields * points + elements)};
    };

    const std::string density_name = meta_gga ? "kinetic_density" : "density";
    const auto find_density = [&] {
      s.part.copy_from_owners(s.d);
      meta_gga ? plan.kinetic_density(s.d, s.field) : plan.density(s.d, s.field);
    };
    auto& density = s.run.time(
        {density_name, work(meta_gga ? for_kinetic_density : for_density, 1), {s.field}, find_density});
    const Field field = mean_over_replicas(space, m_input, s.part.box(), s.field);
    // The direct gradients are finite differences.
    constexpr SumTolerance of_differences{1e-6, 1e-8};
    const SumTolerance kinetic_tolerance{std::max(s.tolerance.of_largest, of_differences.of_largest),
                                         std::max(s.tolerance.of_terms, of_differences.of_terms)};
    density.checks.push_back(check_sample(context, meta_gga ? s.kinetic_sample : s.density_sample, s.field,
                                          meta_gga ? kinetic_tolerance : s.tolerance, sizes.point));
    const std::string adjoint = "a projection against the adjoint kernel";
    const Field field_projections = s.problem.field_projections(field);
    density.checks.push_back(
        s.tolerance.check(adjoint, field_projections[0], s.adjoints[form].field, sizes.field_projection));
    s.answer(stored(), density, density_name + "_projections", {projection_count}, field_projections,
             sizes.field_projection);
    const auto [term, scale] = s.problem.integral(meta_gga ? s.w : s.v, field);
    energy = {energy.first + term, energy.second + scale};
    if (!meta_gga) {
      s.answer(stored(), density, "electrons", {}, {s.problem.integral(field)}, sizes.integral, replicas);
      s.answer(stored(), density, "energy", {}, {term}, sizes.energy, replicas);
    }

    const auto find_matrix = [&] {
      plan.potential_matrix(s.v_device, s.matrix, w);
      s.part.add_to_owners(s.matrix);
    };
    auto& matrix = s.run.time({prefix + "potential_matrix",
                               work(meta_gga ? for_meta_gga_matrix : for_matrix, meta_gga ? 2 : 1),
                               {s.matrix},
                               find_matrix});
    const auto d_on_host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), s.d);
    const auto h_on_host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), s.matrix);
    const Numbers d(d_on_host.data(), d_on_host.size()), h(h_on_host.data(), h_on_host.size());
    const io::Check trace{"Tr(D H) against the integral over the grid",
                          std::abs(s.problem.trace(d, h) - energy.first) /
                              s.tolerance.scale(energy.second, replicas * sizes.energy),
                          s.tolerance.of_largest};
    matrix.checks.push_back(trace);
    density.checks.push_back(trace);
    if (!meta_gga)
      matrix.checks.push_back(check_sample(context, s.matrix_sample, s.matrix, s.tolerance, sizes.element));
    const Field matrix_projections = s.problem.matrix_projections(h);
    matrix.checks.push_back(
        s.tolerance.check(adjoint, matrix_projections[0], s.adjoints[form].matrix, sizes.matrix_projection));
    s.answer(stored(), matrix, prefix + "matrix_projections", {projection_count}, matrix_projections,
             sizes.matrix_projection);

    const auto find_forces = [&] {
      s.part.copy_from_owners(s.d);
      plan.force_stress(s.v_device, s.d, s.forces, s.stress, w);
      sum_over_ranks(context, s.forces);
      sum_over_ranks(context, s.stress);
    };
    auto& force = s.run.time({prefix + "force_stress",
                              work(meta_gga ? for_meta_gga_forces : for_forces, meta_gga ? 2 : 1),
                              {s.forces, s.stress},
                              find_forces});
    const Field forces = download(space, s.forces);
    const Field stress = download(space, s.stress);
    constexpr double slope_tolerance = std::is_same_v<Real, float> ? 1e-5 : 1e-6;
    s.differences[form].check(force, forces, stress, slope_tolerance);
    if (replicas > 1) {
      const Numbers first = Numbers(forces).first(3 * m_input.system().structure.atoms.size());
      force.checks.push_back(
          s.tolerance.check("the same forces in every replica", forces, first, sizes.force));
    }
    s.answer(stored(), force, prefix + "forces", {m_input.atoms(), 3}, forces, sizes.force);
    s.answer(stored(), force, prefix + "stress", {3, 3}, full_tensor(stress), sizes.stress);

    if (!meta_gga) density.cache_bytes = matrix.cache_bytes = force.cache_bytes = plan.cache_bytes();
    return {&density, &matrix, &force};
  }

  const Settings& m_settings;
  ElectronicInput m_input;
  std::int64_t m_orbitals;  ///< One replica has this many.
  std::uint64_t m_seed;
  DensityMatrix m_matrix;
  Field m_given_w;
  bool m_meta_gga;
  bool m_cache;
};

}  // namespace

std::unique_ptr<Workload> read_grid_integration(const io::Group& group, const Settings& settings) {
  return std::make_unique<GridWorkload>(group, settings);
}

}  // namespace miniapp::workloads
