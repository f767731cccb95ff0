#include "harness/run.hpp"
#include "math/lattice.hpp"
#include "miniapp/constraints.hpp"
#include "workloads/constraints/direct.hpp"
#include "workloads/constraints/images.hpp"
#include "workloads/constraints/memory.hpp"
#include "workloads/constraints/replicated_vectors.hpp"
#include "workloads/constraints/tolerances.hpp"

namespace miniapp::workloads {

namespace {

/// The measurement rules count these, in one replica of the box.
struct Counts {
  explicit Counts(const Topology& topology) : constraints(static_cast<double>(topology.constraints.size())) {
    std::vector<double> bonds(topology.masses.size());
    for (const Constraint& constraint : topology.constraints) {
      for (const int atom : constraint.atoms) couplings += 2 * bonds[atom]++;
    }
    atoms = static_cast<double>(std::ranges::count_if(bonds, [](double n) { return n > 0; }));
  }

  double constraints;
  double atoms = 0;  ///< Only atoms that have a constraint count.
  double couplings = 0;
};

/// The results of a larger system are a sample of its replicas.
constexpr double most_result_atoms = 0x1p22;

class ConstraintsWorkload final : public RealWorkload<ConstraintsWorkload> {
 public:
  ConstraintsWorkload(const io::Group& group, const Settings& settings)
      : m_settings(settings),
        m_system(BondedSystem::read(group)),
        m_counts(m_system.topology),
        m_replicas(read_replicas(group, settings)),
        m_images(m_system, m_replicas) {
    group.allow_attributes({"kind", "expansion_order", "iterations", "virial", "replicate"});
    constexpr int highest_order = 1000, most_iterations = 1000;
    constexpr double size_limit = 0x1p30;
    m_lincs.expansion_order =
        static_cast<int>(group.whole_number("expansion_order", 0, highest_order, m_lincs.expansion_order));
    m_lincs.iterations =
        static_cast<int>(group.whole_number("iterations", 0, most_iterations, m_lincs.iterations));
    m_with_virial = group.flag("virial", true);
    require(replicas() * std::max({1.0, static_cast<double>(m_system.atoms()), m_counts.constraints}) <
                size_limit,
            "replication makes more than 2^30 atoms or constraints");
    limit_work();

    std::map<std::string, std::int64_t> answers{{"x_constrained", 3 * m_system.atoms()}};
    if (with_velocities()) answers["v_constrained"] = 3 * m_system.atoms();
    if (m_with_virial) answers["virial"] = 3 * 3;
    read_answers(group, answers);
  }

  io::Problem problem() const override {
    return {{"atoms", {point_count(m_replicas) * m_system.atoms()}},
            {"constraints", {point_count(m_replicas) * std::ssize(m_system.topology.constraints)}}};
  }

  Memory peak_memory() const override {
    const double atoms = replicas() * static_cast<double>(m_system.atoms());
    // The device holds three positions and two velocities for each atom. The results hold one position and
    // two velocities.
    constexpr int position_reals = 3 * 3, velocity_reals = 2 * 3;
    constexpr int result_position_bytes = sizeof(Vector3), result_velocity_bytes = 2 * sizeof(Vector3);
    constexpr int direct_solver_bytes_per_atom = 300;
    const Memory vectors{(position_reals + (with_velocities() ? velocity_reals : 0)) * atoms *
                         m_settings.real_bytes()};
    const Memory topology{0, sizeof(double) * atoms + sizeof(Constraint) * replicas() * m_counts.constraints};
    const Memory direct_solver{0, direct_solver_bytes_per_atom * static_cast<double>(m_system.atoms())};
    const Memory results{0, (result_position_bytes + (with_velocities() ? result_velocity_bytes : 0)) *
                                (atoms <= most_result_atoms ? atoms : 0)};
    return vectors + topology + direct_solver + results +
           lincs_memory(m_settings, m_system.topology, replicas());
  }

  double result_bytes() const override {
    const auto sample = static_cast<double>(sampled_replicas().size());
    const int vectors = with_velocities() ? 3 : 1;  // The velocities are kept constrained, and projected.
    return vectors * sizeof(Vector3) * (sample > 0 ? sample : replicas()) *
           static_cast<double>(m_system.atoms());
  }

  template <class Real>
  void run_as(Run& run) const {
    using Vectors = typename Lincs<Real>::Vectors;
    const ExecutionSpace& space = run.space();
    const ReplicatedVectors<Real> replicated(space, m_system, m_replicas);
    const Topology topology = m_system.replicated_topology(m_replicas);
    const Cell box = m_system.replicated_box(m_replicas);
    const auto direct = direct::lincs(m_system, m_lincs.expansion_order, m_lincs.iterations);
    const LincsTolerances tolerance = lincs_tolerances(m_system, m_replicas, std::is_same_v<Real, float>,
                                                       m_images.farthest(), largest_magnitude(direct.virial));
    if (tolerance.note) run.note(*tolerance.note);

    const auto as_vectors = [](const View<Real*>& view) { return Vectors(view.data(), view.size() / 3); };
    const auto before = replicated.repeat(m_system.x_before, replicated.positions);
    const auto first_x = replicated.repeat(m_system.x_unconstrained, replicated.positions);
    const auto first_v = replicated.repeat(m_system.v_unconstrained, replicated.velocities);
    const auto x = allocate<Real*>(space, "miniapp::workload::constraints::x", first_x.size());
    const auto v = allocate<Real*>(space, "miniapp::workload::constraints::v", first_v.size());
    constexpr int virial_components = 6;  // The tensor is symmetric.
    const auto virial = allocate<double*>(space, "miniapp::workload::constraints::virial",
                                          m_with_virial ? virial_components : 0);
    const auto restore = [&] {
      Kokkos::deep_copy(space, x, first_x);
      Kokkos::deep_copy(space, v, first_v);
    };
    restore();

    const auto sample = sampled_replicas();
    if (!sample.empty()) run.result("sampled_copies", {std::ssize(sample)}, converted<double>(sample));
    const auto keep = [&](const std::string& name, std::vector<double> values) {
      const io::Shape shape{std::ssize(values) / 3, 3};
      run.result(name, shape, std::move(values));
    };

    const auto make = [&](Variant variant) { return Lincs<Real>(run.context(), topology, m_lincs, variant); };
    const auto apply = [&](Lincs<Real>& plan) {
      plan.apply(box, as_vectors(before), as_vectors(x), m_system.dt, as_vectors(v), virial);
    };
    const std::string form = text("lincs ", m_lincs.expansion_order, "x", m_lincs.iterations,
                                  with_velocities() ? " velocities" : "", m_with_virial ? " virial" : "");
    run.for_each_tuned_plan(form, precision_of<Real>, make, apply, [&](Lincs<Real>& plan) {
      const auto constrain = [&] {
        apply(plan);
        sum_over_ranks(run.context(), virial);
      };
      // LINCS reads the old positions, and reads and writes the new ones and any velocities.
      const int vectors = with_velocities() ? 5 : 3;
      auto& kernel =
          run.time({"lincs", work(1 + m_lincs.iterations, vectors), {virial}, constrain, restore, {x, v}});
      // Only the checks need the other ranks' atoms, so this is not timed.
      replicated.merge_changes(run.context(), x, first_x);
      replicated.merge_changes(run.context(), v, first_v);
      const std::optional<LincsFault> fault = plan.take_fault();
      check_fault(run, kernel, fault);
      if (!fault) note_unmet_lengths(run, direct.x);
      const auto check = [&](const std::string& name, const std::vector<double>& actual,
                             const std::vector<double>& expected, double allowed) {
        kernel.checks.push_back({"direct " + name, absolute_error(actual, expected), allowed});
        stored().check(kernel, name, actual, allowed, absolute_error);
      };

      std::vector<double> positions = replicated.fetch(x, sample);
      m_images.restore(positions);
      keep("x_constrained", std::move(positions));
      run.result("max_bond_error", replicated.largest_bond_error(x));
      check_positions(kernel, replicated.extremes(x, replicated.positions), direct.x, tolerance.x);
      if (m_with_virial) {
        const auto values = full_tensor(download(space, virial));
        run.result("virial", {3, 3}, values);
        check("virial", scaled(values, 1 / replicas()), direct.virial, tolerance.virial);
      }
      run.offer_rate(replicas() * m_counts.constraints, "constraints/s", {&kernel});
      if (!with_velocities()) return;

      keep("v_constrained", replicated.fetch(v, sample));
      check("v_constrained", replicated.extremes(v, replicated.velocities), direct.v, tolerance.v);

      const auto project = [&] { plan.project_velocities(box, as_vectors(x), as_vectors(v)); };
      constexpr int projection_vectors = 3;  // It reads the positions, and reads and writes the velocities.
      auto& projection =
          run.time({"velocity_projection", work(1, projection_vectors), {}, project, restore, {v}});
      replicated.merge_changes(run.context(), v, first_v);
      check_fault(run, projection, plan.take_fault());
      keep("v_projected", replicated.fetch(v, sample));
      projection.checks.push_back(
          {"direct v_projected",
           absolute_error(replicated.extremes(v, replicated.velocities), direct.v_projected),
           tolerance.projection});
    });
  }

 private:
  double replicas() const { return static_cast<double>(point_count(m_replicas)); }
  bool with_velocities() const { return !m_system.v_unconstrained.empty(); }

  /// `vectors` is how many arrays of three numbers per atom are read or written.
  Work work(int solves, int vectors) const {
    constexpr double constraint_setup_flops = 30, constraint_solve_flops = 30;
    constexpr double coupling_setup_flops = 3, coupling_term_flops = 2;
    constexpr int pair_bytes = 2 * sizeof(int);
    const double per_constraint = constraint_setup_flops + constraint_solve_flops * solves;
    const double per_coupling = coupling_setup_flops + coupling_term_flops * m_lincs.expansion_order * solves;
    const int size = m_settings.real_bytes();
    return {replicas() * (per_constraint * m_counts.constraints + per_coupling * m_counts.couplings),
            replicas() *
                (m_counts.atoms * (3 * vectors + 1) * size + m_counts.constraints * (pair_bytes + size))};
  }

  /// A short series is limited by memory alone. A long one is for small systems.
  void limit_work() const {
    constexpr int most_terms_at_any_size = 1000;
    constexpr double most_updates = 1e9;
    const int terms = (m_lincs.expansion_order + 1) * (m_lincs.iterations + 1);
    const double updates = terms * replicas() * (m_counts.constraints + m_counts.couplings);
    require(terms <= most_terms_at_any_size || updates <= most_updates,
            "too much work: expansion_order and iterations make ", terms, " terms, and ", updates,
            " over all constraints and couplings; the limit is ", most_terms_at_any_size, " terms or ",
            most_updates, " in all");
  }

  /// The results hold these replicas, evenly spaced from the first to the last. An empty list means all of
  /// them.
  std::vector<std::int64_t> sampled_replicas() const {
    const std::int64_t all = point_count(m_replicas);
    if (all == 1 || replicas() * static_cast<double>(m_system.atoms()) <= most_result_atoms) return {};
    constexpr int sampled_atoms = 65536;
    std::vector<std::int64_t> sample(std::clamp<std::int64_t>(sampled_atoms / m_system.atoms(), 2, all));
    for (std::int64_t n = 0; n < std::ssize(sample); ++n)
      sample[n] = n * (all - 1) / (std::ssize(sample) - 1);
    return sample;
  }

  void check_positions(io::KernelReport& kernel, Numbers actual, Numbers direct, double tolerance) const {
    kernel.checks.push_back({"direct x_constrained", absolute_error(actual, direct), tolerance});
    if (const auto answer = stored().find("x_constrained"))
      kernel.checks.push_back({"stored x_constrained", m_images.error(actual, *answer), tolerance});
  }

  /// The checks show that a kernel does what LINCS does, and LINCS may itself leave a bond far from its
  /// length.
  void note_unmet_lengths(Run& run, const std::vector<double>& direct_x) const {
    constexpr double noted_error = 1e-3, percent = 100;
    const auto& constraints = m_system.topology.constraints;
    const auto error = [&](const Constraint& one) {
      return std::abs(norm(m_system.bond(direct_x, one.atoms)) / one.length - 1);
    };
    const auto worst = std::ranges::max_element(constraints, {}, error);
    if (worst == constraints.end() || error(*worst) <= noted_error) return;
    run.note(text("LINCS itself leaves the bond of atoms ", worst->atoms[0], " and ", worst->atoms[1],
                  " off by ", percent * error(*worst),
                  "%: the lengths cannot all be met, or need a higher expansion_order or more iterations"));
  }

  void check_fault(Run& run, io::KernelReport& kernel, std::optional<LincsFault> fault) const {
    kernel.checks.push_back({"no bond turns too far and no series diverges", fault ? 1.0 : 0.0, 0});
    if (!fault) return;
    // The message numbers the atoms as the input does.
    for (int& atom : fault->atoms) atom %= static_cast<int>(m_system.atoms());
    run.note(fault->message());
  }

  const Settings& m_settings;
  BondedSystem m_system;
  Counts m_counts;
  GridShape m_replicas;
  AtomImages m_images;
  LincsSettings m_lincs;
  bool m_with_virial;
};

}  // namespace

std::unique_ptr<Workload> read_constraints(const io::Group& group, const Settings& settings) {
  return std::make_unique<ConstraintsWorkload>(group, settings);
}

}  // namespace miniapp::workloads
