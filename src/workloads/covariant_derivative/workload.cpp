#include <numeric>
#include <set>

#include "harness/run.hpp"
#include "workloads/covariant_derivative/format.hpp"
#include "workloads/covariant_derivative/problem.hpp"

namespace miniapp::workloads {

namespace {

double sum_of(Numbers values) { return std::accumulate(values.begin(), values.end(), 0.0); }

/// A link times one spin's three colours takes 66 flops, and adding the product to a sum takes two per
/// colour.
constexpr int product_flops = 66, sum_flops = 6;

Storage storage_of(Precision precision) {
  if (precision == Precision::bits64) return Storage::float64;
  return precision == Precision::bits32 ? Storage::float32 : Storage::fixed16;
}

/// The last rank that has a domain has the largest.
Domain largest_domain(const GaugeLattice& lattice, int ranks) {
  int with = 0, without = ranks;
  while (without - with > 1) {
    const int middle = std::midpoint(with, without);
    (domain_of(lattice, middle, ranks).sites() > 0 ? with : without) = middle;
  }
  return domain_of(lattice, with, ranks);
}

class CovariantDerivativeWorkload final : public Workload {
 public:
  CovariantDerivativeWorkload(const io::Group& group, const Settings& settings)
      : m_format{storage_of(settings.precision)}, m_ranks(settings.ranks) {
    group.allow_attributes({"kind", "extents", "spins", "link_reals", "right_hand_sides", "time_boundary",
                            "self_exchange", "seed", "replicate"});
    read_lattice(group, read_replicas(group, settings));
    constexpr int dirac_spins = 4;
    m_problem.spins = static_cast<int>(group.whole_number("spins", 1, dirac_spins, dirac_spins));
    group.require(m_problem.spins == 1 || m_problem.spins == dirac_spins, "spins", "must be 1 or 4");
    m_format.link_reals = static_cast<int>(group.whole_number(
        "link_reals", GaugeFormat::minimal_link, GaugeFormat::full_link, GaugeFormat::full_link));
    group.require(m_format.link_reals == GaugeFormat::full_link ||
                      m_format.link_reals == GaugeFormat::two_rows ||
                      m_format.link_reals == GaugeFormat::minimal_link,
                  "link_reals", "must be 18, 12 or 8");
    constexpr int most_sides = 1024;
    m_problem.sides = static_cast<int>(group.whole_number("right_hand_sides", 1, most_sides, 1));
    m_problem.random = {read_seed(group)};
    if (group.has("links")) read_links(group);
    std::map<std::string, std::int64_t> sizes{{"plaquette", 1}, {"laplacian_projection", 1}};
    for (int direction = 0; direction < lattice_directions; ++direction)
      sizes[text("shift_", direction, "_projection")] = 1;
    auto& answers = read_answers(group, sizes);
    if (settings.replicate != GridShape{1, 1, 1}) answers.set_aside("plaquette");
  }

  io::Problem problem() const override {
    const Coordinates& extents = m_problem.lattice.extents;
    io::Problem sizes{{"extents", {extents.begin(), extents.end()}},
                      {"spins", {m_problem.spins}},
                      {"link_reals", {m_format.link_reals}}};
    if (m_problem.sides > 1) sizes["right_hand_sides"] = {m_problem.sides};
    return sizes;
  }

  Memory peak_memory() const override {
    const Domain own = largest_domain(m_problem.lattice, m_ranks);
    const auto sites = static_cast<double>(own.sites());
    const double spinor = spinor_bytes(), full_links = lattice_axes * m_format.uncompressed().link_bytes();
    double faces = 0;
    for (int axis = 0; axis < lattice_axes; ++axis) {
      if (m_problem.lattice.exchange_with_self || own.extents[axis] < m_problem.lattice.extents[axis])
        faces += 2 * sites / own.extents[axis];
    }
    // The plaquette takes full links and two fields, and the kernels the links asked for and three.
    const double fields = sites * std::max(full_links + 2 * spinor / m_problem.sides,
                                           lattice_axes * m_format.link_bytes() + 3 * spinor);
    const double slab = static_cast<double>(GaugeProblem::buffered_sites(own)) *
                        (reals_per_spin * m_problem.spins + 1) * sizeof(double);
    constexpr double link_buffer_sites = on_host ? 1 << 14 : 1 << 18;  // GaugeField uses the same sizes.
    const double link_buffer = lattice_axes * GaugeFormat{}.link_bytes() * std::min(sites, link_buffer_sites);
    constexpr int device_numbers_per_plane = 4, host_numbers_per_plane = 28;
    const double per_plane = sizeof(double) * static_cast<double>(m_problem.planes());
    return {std::max(fields + slab, sites * full_links + link_buffer) + 2 * faces * spinor +
                device_numbers_per_plane * per_plane,
            (m_problem.given.empty() ? 0 : link_buffer) + host_numbers_per_plane * per_plane};
  }

  /// A shift sends one face of the domain if its axis is cut, and the Laplacian sends them all.
  Traffic traffic() const override {
    const Domain own = largest_domain(m_problem.lattice, m_ranks);
    Traffic sent;
    for (int direction = 0; direction < lattice_directions; ++direction) {
      const int axis = direction % lattice_axes;
      const bool cut = own.extents[axis] < m_problem.lattice.extents[axis];
      const double face = cut ? static_cast<double>(own.sites()) / own.extents[axis] * spinor_bytes() : 0;
      sent[text("shift_", direction)] = face;
      sent["laplacian"] += face;
    }
    return sent;
  }

  /// Each plane has a plaquette, and a projection of each shift and of the Laplacian.
  double result_bytes() const override {
    return (lattice_directions + 2) * sizeof(double) * static_cast<double>(m_problem.planes());
  }

  void run(Run& run) const override {
    run.let_parent_tune();
    std::optional<GaugeField> links =
        m_problem.links(run.context(), m_format.storage, GaugeFormat::full_link);
    const Plaquettes plaquettes = find_plaquettes(run, *links);
    if (m_format.link_reals != GaugeFormat::full_link) {
      links.reset();
      links = m_problem.links(run.context(), m_format.storage, m_format.link_reals);
    }
    constexpr double rounding = 1e-12;
    if (m_defect > rounding) {
      run.note(
          text("the links are unitary only to ", m_defect,
               can_be_undone() ? ", which the checks allow for" : ", so no shift is checked by undoing it"));
    }

    const int sides = m_problem.sides;
    Fields fields{*links, make_field(run, sides), make_field(run, sides), make_field(run, sides)};
    m_problem.fill_source(run.context(), fields.source);
    fields.of_source = m_problem.measure(run.context(), fields.source);
    std::vector<double> projections = run_shifts(run, fields, plaquettes);
    run_laplacian(run, fields, projections);
    const Coordinates& extents = m_problem.lattice.extents;
    run.result("plane_projections", {lattice_directions + 1, extents[3], extents[2]}, std::move(projections));
  }

 private:
  struct Fields {
    GaugeField links;
    SpinorField source, out, spare;
    GaugeProblem::Measures of_source = {};
  };

  struct Plaquette {
    double mean = 0;
    std::vector<double> planes;
    io::Check direct;
  };
  using Plaquettes = std::map<Variant, Plaquette>;

  void read_lattice(const io::Group& group, const GridShape& replicas) {
    constexpr std::int64_t longest = 1 << 16;
    constexpr double most_sites = 0x1p48;
    const auto extents = group.whole_numbers("extents", lattice_axes, 1, longest);
    GaugeLattice& lattice = m_problem.lattice;
    double sites = 1;
    for (int axis = 0; axis < lattice_axes; ++axis) {
      group.require(extents[axis] % 2 == 0, "extents", "the extent along ", "xyzt"[axis], " is ",
                    extents[axis], ", which is odd: even-odd storage needs even extents");
      const std::int64_t whole = extents[axis] * (axis < 3 ? replicas[axis] : 1);
      sites *= static_cast<double>(whole);
      group.require(whole <= longest && sites <= most_sites, "extents",
                    "with its replicas, the lattice is too large: at most ", longest,
                    " sites along an axis, and 2^48 in all");
      m_problem.cell[axis] = static_cast<int>(extents[axis]);
      lattice.extents[axis] = static_cast<int>(whole);
    }
    lattice.antiperiodic =
        group.choice("time_boundary", {"periodic", "antiperiodic"}, "periodic") == "antiperiodic";
    lattice.exchange_with_self = group.flag("self_exchange", false);
  }

  void read_links(const io::Group& group) {
    const Coordinates& cell = m_problem.cell;
    m_problem.given =
        group.array("links", {cell[3], cell[2], cell[1], cell[0], lattice_axes, 3, 3, 2}).values;
    // Several tolerances are absolute, so they mean nothing for links of another size.
    constexpr double hopeless_defect = 0.5;
    const GaugeProblem::Defect defect = m_problem.defect();
    group.require(defect.size < hopeless_defect, "links", defect.link,
                  " is far from unitary: U U^H - 1 has an element of ", defect.size, ", and the limit is ",
                  hopeless_defect);
    m_defect = defect.size;
    // The plaquette takes full links, whatever form the kernels take.
    for (const int reals : std::set{int{GaugeFormat::full_link}, m_format.link_reals})
      GaugeField::validate(cell, m_format.storage, reals, m_problem.given);
  }

  /// A shift and its adjoint multiply by U U^H, which differs from 1 by the links' defect.
  bool can_be_undone() const { return m_defect <= largest_excused_defect; }

  double sites() const { return static_cast<double>(Domain{{}, m_problem.lattice.extents}.sites()); }
  /// A site has this many in all its right-hand sides.
  int spinor_bytes() const { return m_problem.sides * m_format.spinor_bytes(m_problem.spins); }
  double tolerance() const { return m_format.tolerance(m_defect); }

  /// The count is QUDA's, for a kernel that reads this many links for each site.
  Work work(int flops_per_spin, int links) const {
    return {sites() * flops_per_spin * m_problem.spins * m_problem.sides,
            sites() * (links * m_format.link_bytes() + 2 * spinor_bytes())};
  }

  SpinorField make_field(const Run& run, int sides) const {
    return {run.context(), m_problem.lattice, m_format.storage, m_problem.spins, sides};
  }

  /// The tuner tells one plan from another by this label.
  std::string label(const std::string& kernel) const {
    return m_problem.lattice.exchange_with_self ? kernel + " with self-exchange" : kernel;
  }

  /// The harness poisons the field's bytes, and alters it through its values.
  Output output_of(const Run& run, SpinorField& field) const {
    const Communicator& ranks = run.context().communicator;
    const std::int64_t own_sites = domain_of(m_problem.lattice, ranks.rank, ranks.size).sites();
    const int reals = reals_per_spin * m_problem.spins;
    return {field.bytes(),
            [&field, own_sites, reals](const ExecutionSpace& space, const Output::Change& change) {
              const int sides = field.right_hand_sides();
              const auto values =
                  allocate<double**>(space, "miniapp::workload::gauge::altered", sides * own_sites, reals);
              const auto rows = [&](int side) {
                return View<double**>(values.data() + side * own_sites * reals, own_sites, reals);
              };
              for (int side = 0; side < sides; ++side) field.right_hand_side(side).read(rows(side));
              Output(values).alter(space, change);
              for (int side = 0; side < sides; ++side) field.right_hand_side(side).write(rows(side));
              space.fence("miniapp::workload::gauge::altered");
            }};
  }

  /// Each variant finds the plaquette with its own shifts.
  Plaquettes find_plaquettes(Run& run, const GaugeField& links) const {
    run.progress("finding the plaquette");
    Plaquettes plaquettes;
    for (const Variant wanted : run.settings().variants) {
      CovariantShift shift(run.context(), links, m_problem.spins, wanted);
      if (!plaquettes.contains(shift.variant())) plaquettes[shift.variant()] = find_plaquette(run, shift);
    }
    return plaquettes;
  }

  /// Four shifts carry the unit vectors of colour round a square, and leave the product of its links.
  Plaquette find_plaquette(Run& run, CovariantShift& shift) const {
    SpinorField field = make_field(run, 1), next = make_field(run, 1);
    Plaquette plaquette{.planes = std::vector<double>(m_problem.planes()), .direct = {}};
    std::vector<double> errors;
    constexpr int axis_pairs = 6, colours = 3;
    for (const auto& [mu, nu] : {std::pair{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}) {
      for (int colour = 0; colour < colours; colour += m_problem.spins) {
        m_problem.fill_colours(run.context(), field, colour);
        GaugeProblem::Formula expected = m_problem.colours(colour);
        for (const int direction : {nu + lattice_axes, mu + lattice_axes, nu, mu}) {
          run.settings().invoke("plaquette", [&] { shift.apply(direction, field, next); });
          std::swap(field, next);
          expected = m_problem.shifted(direction, expected);
        }
        errors.push_back(m_problem.sample_error(run.context(), field, expected));
        const std::vector<double> traces = m_problem.traces(run.context(), field, colour);
        for (std::size_t plane = 0; plane < traces.size(); ++plane)
          plaquette.planes[plane] += traces[plane] / (axis_pairs * colours);
      }
    }
    plaquette.mean = sum_of(plaquette.planes) / static_cast<double>(m_problem.planes());
    plaquette.direct = {"plaquettes at sampled sites", largest_magnitude(errors),
                        m_format.uncompressed().tolerance(m_defect)};
    return plaquette;
  }

  void report_plaquette(Run& run, io::KernelReport& kernel, const Plaquette& plaquette) const {
    kernel.checks.push_back(plaquette.direct);
    constexpr double tightest_stored_tolerance = 1e-9;
    run.answer(kernel, "plaquette", {}, {plaquette.mean},
               std::max(plaquette.direct.tolerance, tightest_stored_tolerance), absolute_error);
    const Coordinates& extents = m_problem.lattice.extents;
    run.result("plane_plaquettes", {extents[3], extents[2]}, plaquette.planes);
  }

  /// The result holds the projections of each direction's planes.
  std::vector<double> run_shifts(Run& run, Fields& fields, const Plaquettes& plaquettes) const {
    const double accuracy = tolerance();
    std::vector<double> projections;
    const auto make = [&](Variant variant) {
      return CovariantShift(run.context(), fields.links, m_problem.spins, variant, m_problem.sides);
    };
    const auto exercise = [&](CovariantShift& shift) {
      for (const int direction : {0, lattice_directions - 1})
        shift.apply(direction, fields.source, fields.out);
    };
    run.for_each_tuned_plan(label("shift"), m_format.precision(), make, exercise, [&](CovariantShift& shift) {
      std::vector<const io::KernelReport*> kernels;
      projections.clear();
      for (int direction = 0; direction < lattice_directions; ++direction) {
        auto& kernel =
            run.time({text("shift_", direction), work(product_flops, 1), {output_of(run, fields.out)}, [&] {
                        shift.apply(direction, fields.source, fields.out);
                      }});
        const auto out = check_output(
            run, kernel, fields,
            [&](const GaugeProblem::Formula& in) { return m_problem.shifted(direction, in); }, accuracy);
        projections.insert(projections.end(), out.projections.begin(), out.projections.end());

        Output(fields.spare.bytes()).poison(run.space());
        shift.apply(CovariantShift::adjoint(direction), fields.out, fields.spare);
        const auto back = m_problem.measure(run.context(), fields.spare);
        kernel.checks.push_back(
            {"adjoint relation", relative_error(back.with_source, out.squared), accuracy});
        // The norm of U U^H - 1 is at most this many times its largest element.
        constexpr int round_trip_magnification = 3;
        if (can_be_undone()) {
          kernel.checks.push_back({"forward then back",
                                   std::sqrt(back.squared_distance / fields.of_source.squared),
                                   accuracy + round_trip_magnification * m_defect});
        }
        if (direction == 0) report_plaquette(run, kernel, plaquettes.at(shift.variant()));
        kernels.push_back(&kernel);
      }
      run.offer_rate(lattice_directions * sites() * m_problem.sides, "site shifts/s", kernels,
                     {sites() * m_problem.sides, "sites/s in all eight directions"});
    });
    return projections;
  }

  /// The Laplacian's projections are appended to those of the shifts.
  void run_laplacian(Run& run, Fields& fields, std::vector<double>& projections) const {
    const double accuracy = tolerance();
    std::vector<double> from_shifts = scaled(fields.of_source.projections, -lattice_directions);
    for (std::size_t i = 0; i < projections.size(); ++i)
      from_shifts[i % from_shifts.size()] += projections[i];
    const auto make = [&](Variant variant) {
      return GaugeLaplacian(run.context(), fields.links, m_problem.spins, variant, m_problem.sides);
    };
    const auto apply = [&](GaugeLaplacian& laplacian) { laplacian.apply(fields.source, fields.out); };
    run.for_each_tuned_plan(
        label("laplacian"), m_format.precision(), make, apply, [&](GaugeLaplacian& laplacian) {
          // Each of eight products is added to a multiple of the centre.
          auto& kernel =
              run.time({"laplacian",
                        work(lattice_directions * (product_flops + sum_flops) + sum_flops, lattice_axes),
                        {output_of(run, fields.out)},
                        [&] { apply(laplacian); }});
          const auto out = check_output(
              run, kernel, fields, [&](const GaugeProblem::Formula& in) { return m_problem.laplacian(in); },
              lattice_directions * accuracy);
          kernel.checks.push_back({"sum of the shifts", absolute_error(out.projections, from_shifts),
                                   lattice_directions * accuracy});
          projections.insert(projections.end(), out.projections.begin(), out.projections.end());
        });
  }

  /// An output is checked at sampled sites, and its projection against any stored one.
  GaugeProblem::Measures check_output(
      const Run& run, io::KernelReport& kernel, const Fields& fields,
      const std::function<GaugeProblem::Formula(const GaugeProblem::Formula&)>& applied_to,
      double allowed) const {
    std::vector<double> errors(m_problem.sides);
    for (int side = 0; side < m_problem.sides; ++side)
      errors[side] = m_problem.sample_error(run.context(), fields.out.right_hand_side(side),
                                            applied_to(m_problem.source(side)));
    kernel.checks.push_back({"direct evaluation at sampled sites", largest_magnitude(errors), tolerance()});
    auto out = m_problem.measure(run.context(), fields.out);
    const double projection = sum_of(out.projections) / std::sqrt(m_problem.planes());
    stored().check(kernel, kernel.name + "_projection", {&projection, 1}, allowed, absolute_error);
    return out;
  }

  GaugeProblem m_problem;
  GaugeFormat m_format;
  int m_ranks;
  double m_defect = 0;
};

}  // namespace

std::unique_ptr<Workload> read_covariant_derivative(const io::Group& group, const Settings& settings) {
  return std::make_unique<CovariantDerivativeWorkload>(group, settings);
}

}  // namespace miniapp::workloads
