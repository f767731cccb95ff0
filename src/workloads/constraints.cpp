#include "miniapp/constraints.hpp"

#include "math/lattice.hpp"
#include "workloads/direct/lincs.hpp"
#include "workloads/run.hpp"

namespace miniapp::workloads {

namespace {

/// What the measurement rules count, in one copy of the box.
struct Counts {
  explicit Counts(const Topology& topology) : constraints(static_cast<double>(topology.constraints.size())) {
    std::vector<double> bonds(topology.masses.size());
    for (const auto& [pair, length] : topology.constraints) {
      for (const int atom : pair) couplings += 2 * bonds[atom]++;
      leverage += length / (1 / topology.masses[pair[0]] + 1 / topology.masses[pair[1]]);
    }
    atoms = static_cast<double>(std::ranges::count_if(bonds, [](double n) { return n > 0; }));
  }

  double constraints;
  double atoms = 0;  ///< that have a constraint
  double couplings = 0;
  double leverage =
      0;  ///< the sum of length times reduced mass, which turns an error in x into one in the virial
};

class ConstraintsWorkload final : public Workload {
 public:
  ConstraintsWorkload(const io::Group& group, const Settings& settings)
      : m_settings(settings),
        m_system(BondedSystem::read(group)),
        m_counts(m_system.topology),
        m_copies(read_copies(group, settings)) {
    group.allow_attributes({"kind", "expansion_order", "iterations", "virial", "replicate"});
    m_lincs.expansion_order =
        static_cast<int>(group.whole_number("expansion_order", 0, 1000, m_lincs.expansion_order));
    m_lincs.iterations = static_cast<int>(group.whole_number("iterations", 0, 1000, m_lincs.iterations));
    m_with_virial = group.flag("virial", true);
    require(copies() * std::max<double>(m_system.atoms(), m_counts.constraints) < 0x1p30,
            "replication makes more than 2^30 atoms or constraints");

    std::map<std::string, std::int64_t> answers{{"x_constrained", 3 * m_system.atoms()}};
    if (with_velocities()) answers["v_constrained"] = 3 * m_system.atoms();
    if (m_with_virial) answers["virial"] = 9;
    read_answers(group, answers);
  }

  io::Problem problem() const override {
    return {{"atoms", {point_count(m_copies) * m_system.atoms()}},
            {"constraints", {point_count(m_copies) * std::ssize(m_system.topology.constraints)}}};
  }

  double least_bytes() const override {
    return 16 * copies() * static_cast<double>(m_system.atoms()) * m_settings.real_bytes();
  }

  void run(Run& run) const override {
    m_settings.single_precision ? run_as<float>(run) : run_as<double>(run);
  }

 private:
  double copies() const { return static_cast<double>(point_count(m_copies)); }
  bool with_velocities() const { return !m_system.v_unconstrained.empty(); }

  /// `vectors` is how many arrays of three numbers per atom are read or written.
  Work work(int solves, int vectors) const {
    const double per_constraint = 30 + 30.0 * solves;
    const double per_coupling = 3 + 2.0 * m_lincs.expansion_order * solves;
    const int size = m_settings.real_bytes();
    return {copies() * (per_constraint * m_counts.constraints + per_coupling * m_counts.couplings),
            copies() * (m_counts.atoms * (3 * vectors + 1) * size + m_counts.constraints * (8 + size))};
  }

  struct Tolerances {
    double x, v, virial, projection;
  };

  /// Everything follows from the rounding of the largest coordinate.
  Tolerances tolerances(const BondedSystem& whole) const {
    const double rounding = m_settings.single_precision ? 8 * 0x1p-23 : 1e-12;
    double extent = largest_magnitude(whole.x_unconstrained);
    double shortest = std::numeric_limits<double>::infinity();
    for (const auto& constraint : m_system.topology.constraints) {
      shortest = std::min(shortest, constraint.length);
      extent = std::max(extent, constraint.length);
    }
    const double x = rounding * extent;
    const double speed = largest_magnitude(m_system.v_unconstrained);
    const double dt = m_system.dt;
    const double averaging = 2 * std::sqrt(std::max(m_counts.constraints, 1.0));
    return {x, x / dt + rounding * speed, x * m_counts.leverage / (2 * dt * dt) / averaging,
            speed * (x / shortest + rounding)};
  }

  double largest_bond_error(const BondedSystem& whole, const std::vector<double>& x) const {
    std::vector<double> errors;
    errors.reserve(whole.topology.constraints.size());
    for (const auto& [pair, length] : whole.topology.constraints)
      errors.push_back(norm(whole.bond(x, pair)) / length - 1);
    return largest_magnitude(errors);
  }

  void check_fault(Run& run, io::KernelReport& kernel, std::optional<LincsFault> fault) const {
    kernel.checks.push_back({"no bond turns too far and no series diverges", fault ? 1.0 : 0.0, 0});
    if (!fault) return;
    for (int& atom : fault->atoms) atom %= static_cast<int>(m_system.atoms());  // as the input numbers them
    run.note(fault->message());
  }

  template <class Real>
  void run_as(Run& run) const {
    using Vectors = typename Lincs<Real>::Vectors;
    const ExecutionSpace& space = run.space();
    const BondedSystem whole = m_system.replicated(m_copies);
    const auto direct = direct::lincs(m_system, m_lincs.expansion_order, m_lincs.iterations);
    const Tolerances tolerance = tolerances(whole);

    const auto as_vectors = [](const View<Real*>& view) { return Vectors(view.data(), view.size() / 3); };
    const auto before =
        upload(space, "miniapp::workload::constraints::before", converted<Real>(whole.x_before));
    const auto first_x =
        upload(space, "miniapp::workload::constraints::first_x", converted<Real>(whole.x_unconstrained));
    const auto first_v =
        upload(space, "miniapp::workload::constraints::first_v", converted<Real>(whole.v_unconstrained));
    const auto x = allocate<Real*>(space, "miniapp::workload::constraints::x", first_x.size());
    const auto v = allocate<Real*>(space, "miniapp::workload::constraints::v", first_v.size());
    const auto virial =
        allocate<double*>(space, "miniapp::workload::constraints::virial", m_with_virial ? 6 : 0);
    const auto restore = [&] {
      Kokkos::deep_copy(space, x, first_x);
      Kokkos::deep_copy(space, v, first_v);
      poison(space, virial);
    };

    const auto make = [&](Variant variant) {
      return Lincs<Real>(run.context(), whole.topology, m_lincs, variant);
    };
    run.for_each_plan(precision_of<Real>, make, [&](Lincs<Real>& plan) {
      auto& kernel = run.time("lincs", work(1 + m_lincs.iterations, with_velocities() ? 5 : 3), restore, [&] {
        plan.apply(whole.box, as_vectors(before), as_vectors(x), whole.dt, as_vectors(v), virial);
      });
      check_fault(run, kernel, plan.take_fault());
      const auto check = [&](const std::string& name, const std::vector<double>& actual,
                             const std::vector<double>& expected, double allowed) {
        kernel.checks.push_back({"direct " + name, absolute_error(actual, expected), allowed});
        stored().check(kernel, name, actual, allowed, absolute_error);
      };

      auto values = converted<double>(download(space, x));
      run.result("x_constrained", {whole.atoms(), 3}, values);
      run.result("max_bond_error", largest_bond_error(whole, values));
      m_system.shift_copies(values, m_copies, -1);
      check("x_constrained", values, direct.x, tolerance.x);
      if (m_with_virial) {
        values = full_tensor(download(space, virial));
        run.result("virial", {3, 3}, values);
        check("virial", scaled(values, 1 / copies()), direct.virial, tolerance.virial);
      }
      run.offer_rate(copies() * m_counts.constraints, "constraints/s", {&kernel});
      if (!with_velocities()) return;

      values = converted<double>(download(space, v));
      check("v_constrained", values, direct.v, tolerance.v);
      run.result("v_constrained", {whole.atoms(), 3}, std::move(values));

      auto& projection = run.time("velocity_projection", work(1, 3), restore,
                                  [&] { plan.project_velocities(whole.box, as_vectors(x), as_vectors(v)); });
      check_fault(run, projection, plan.take_fault());
      projection.checks.push_back({"direct v_projected",
                                   absolute_error(converted<double>(download(space, v)), direct.v_projected),
                                   tolerance.projection});
    });
  }

  const Settings& m_settings;
  BondedSystem m_system;
  Counts m_counts;
  GridShape m_copies;
  LincsSettings m_lincs;
  bool m_with_virial;
};

}  // namespace

std::unique_ptr<Workload> read_constraints(const io::Group& group, const Settings& settings) {
  return std::make_unique<ConstraintsWorkload>(group, settings);
}

}  // namespace miniapp::workloads
