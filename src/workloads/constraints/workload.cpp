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

constexpr int virial_components = 6;  // The tensor is symmetric.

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
    require(
        share() * std::max({1.0, static_cast<double>(m_system.atoms()), m_counts.constraints}) < size_limit,
        "replication makes more than 2^30 atoms or constraints", settings.ranks > 1 ? " on a rank" : "");
    require(replicas() < size_limit, "replication makes more than 2^30 replicas");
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
    const double atoms = share() * static_cast<double>(m_system.atoms());
    // The device holds three positions and two velocities for each atom.
    constexpr int position_reals = 3 * 3, velocity_reals = 2 * 3;
    constexpr int direct_solver_bytes_per_atom = 300;
    const Memory vectors{(position_reals + (with_velocities() ? velocity_reals : 0)) * atoms *
                         m_settings.real_bytes()};
    const double places = sizeof(OwnAtoms::Place) * atoms;
    const Memory topology{
        places, places + sizeof(double) * atoms + sizeof(Constraint) * share() * m_counts.constraints};
    const Memory direct_solver{0, direct_solver_bytes_per_atom * static_cast<double>(m_system.atoms())};
    return vectors + topology + direct_solver + Memory{0, result_bytes()} +
           lincs_memory(m_settings, m_system.topology, replicas());
  }

  Traffic traffic() const override {
    Traffic sent{
        {"lincs", m_with_virial ? bytes_to_sum(virial_components * sizeof(double), m_settings.ranks) : 0}};
    if (with_velocities()) sent["velocity_projection"] = 0;
    return sent;
  }

  double result_bytes() const override {
    const auto sample = static_cast<double>(sampled_replicas().size());
    const int vectors = with_velocities() ? 3 : 1;  // The velocities are kept constrained, and projected.
    const double row_bytes = sizeof(Vector3) + (m_settings.ranks > 1 ? sizeof(std::int64_t) : 0);
    return vectors * row_bytes * (sample > 0 ? sample : replicas()) / m_settings.ranks *
           static_cast<double>(m_system.atoms());
  }

  template <class Real>
  void run_as(Run& run) const {
    using Vectors = typename Lincs<Real>::Vectors;
    const ExecutionSpace& space = run.space();
    const Communicator& ranks = run.context().communicator;
    const OwnAtoms own(m_system, m_replicas, ranks.rank, ranks.size);
    const ReplicatedVectors<Real> replicated(run.context(), m_system, m_replicas, own);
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
    const auto virial = allocate<double*>(space, "miniapp::workload::constraints::virial",
                                          m_with_virial ? virial_components : 0);
    const auto restore = [&] {
      Kokkos::deep_copy(space, x, first_x);
      Kokkos::deep_copy(space, v, first_v);
    };
    restore();

    const auto sample = sampled_replicas();
    if (!sample.empty()) run.result("sampled_copies", {std::ssize(sample)}, converted<double>(sample));
    const auto keep = [&](const std::string& name, const View<Real*>& vectors, bool are_positions) {
      auto [rows, values] = replicated.fetch(vectors, sample);
      for (std::size_t n = 0; are_positions && n < values.size(); ++n)
        values[n] += m_images.offset(rows[n / 3] % m_system.atoms(), static_cast<int>(n % 3));
      const std::int64_t kept_replicas = sample.empty() ? point_count(m_replicas) : std::ssize(sample);
      run.result_rows(name, {kept_replicas * m_system.atoms(), 3}, std::move(rows), std::move(values));
    };

    // No constraint joins two ranks' atoms, so each rank's plan is alone.
    const auto make = [&](Variant variant) {
      return Lincs<Real>(among({}, run.context()), own.topology, m_lincs, variant);
    };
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
      if (check_fault(run, kernel, own, plan.take_fault())) note_unmet_lengths(run, direct.x);
      const auto check = [&](const std::string& name, const auto& error_against, Numbers expected,
                             double allowed) {
        kernel.checks.push_back({"direct " + name, error_against(expected, false), allowed});
        if (const auto answer = stored().find(name))
          kernel.checks.push_back({"stored " + name, error_against(*answer, true), allowed});
      };

      keep("x_constrained", x, true);
      run.result("max_bond_error", replicated.largest_bond_error(x));
      const auto position_error = [&](Numbers expected, bool is_stored) {
        if (!is_stored) return replicated.error(x, replicated.positions, expected);
        const auto [beside_start, wrapped] = m_images.readings_of(expected);
        const double error = replicated.error(x, replicated.positions, beside_start);
        return std::min(error,
                        replicated.error(x, replicated.positions, wrapped));  // Both or neither is NaN.
      };
      check("x_constrained", position_error, direct.x, tolerance.x);
      if (m_with_virial) {
        const auto values = full_tensor(download(space, virial));
        run.result("virial", {3, 3}, values);
        const auto error = [&](Numbers expected, bool) {
          return absolute_error(scaled(values, 1 / replicas()), expected);
        };
        check("virial", error, direct.virial, tolerance.virial);
      }
      run.offer_rate(replicas() * m_counts.constraints, "constraints/s", {&kernel},
                     {replicas() * static_cast<double>(m_system.atoms()), "atom-steps/s"});
      if (!with_velocities()) return;

      keep("v_constrained", v, false);
      const auto velocity_error = [&](Numbers expected, bool) {
        return replicated.error(v, replicated.velocities, expected);
      };
      check("v_constrained", velocity_error, direct.v, tolerance.v);

      const auto project = [&] { plan.project_velocities(box, as_vectors(x), as_vectors(v)); };
      constexpr int projection_vectors = 3;  // It reads the positions, and reads and writes the velocities.
      auto& projection =
          run.time({"velocity_projection", work(1, projection_vectors), {}, project, restore, {v}});
      check_fault(run, projection, own, plan.take_fault());
      keep("v_projected", v, false);
      projection.checks.push_back(
          {"direct v_projected", velocity_error(direct.v_projected, false), tolerance.projection});
    });
  }

 private:
  double replicas() const { return static_cast<double>(point_count(m_replicas)); }
  /// A rank has the atoms of about this many replicas.
  double share() const { return replicas() / m_settings.ranks; }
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

  /// The result is true if no rank has a fault.
  static bool check_fault(Run& run, io::KernelReport& kernel, const OwnAtoms& own,
                          std::optional<LincsFault> fault) {
    const double faulty = largest_of_ranks(run.ranks(), fault ? 1 : 0);
    kernel.checks.push_back({"no bond turns too far and no series diverges", faulty, 0});
    if (fault) {
      for (int& atom : fault->atoms)
        atom = own.places[atom].atom;  // The message numbers them as the input does.
      run.note(fault->message());
    }
    return faulty == 0;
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
