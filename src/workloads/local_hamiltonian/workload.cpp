#include "dft/atomic_bands.hpp"
#include "math/panels.hpp"
#include "math/sphere_reach.hpp"
#include "math/structure.hpp"
#include "workloads/electronic/memory.hpp"
#include "workloads/electronic/tolerance.hpp"
#include "workloads/local_hamiltonian/forms.hpp"

namespace miniapp::workloads {

namespace {

/// The complex bands and the real ones each have a plan, and are timed together.
template <class Real>
struct Plans {
  LocalHamiltonian<Real> complex, gamma;

  Variant variant() const { return complex.variant(); }
};

/// The spin and LAPW forms need these fields. An input has none, so they are shaped after the potential.
template <class Real>
struct ExtraFields {
  static constexpr double bx_amplitude = 0.1, by_amplitude = 0.05, bz_amplitude = -0.2;

  ExtraFields(const ExecutionSpace& space, const ElectronicInput& input, const GridBox& planes,
              const std::vector<double>& v)
      : bx(space, input, planes, shaped_like(v, bx_amplitude, 1)),
        by(space, input, planes, shaped_like(v, by_amplitude, 2)),
        bz(space, input, planes, shaped_like(v, bz_amplitude, 3)),
        step(space, input, planes, step_times(v, std::vector(v.size(), 1.0))),
        step_times_v(space, input, planes, step_times(v, v)) {}

  /// The step function 1 / (1 + V^2) is 1 between the atoms and falls towards 0 inside them.
  static std::vector<double> step_times(const std::vector<double>& v, std::vector<double> field) {
    for (std::size_t i = 0; i < v.size(); ++i) field[i] /= 1 + v[i] * v[i];
    return field;
  }

  CheckedField<Real> bx, by, bz, step, step_times_v;
};

template <class Real>
View<Kokkos::complex<Real>**> rounded(const ExecutionSpace& space,
                                      const View<Kokkos::complex<double>**>& bands) {
  const auto out = allocate<Kokkos::complex<Real>**>(space, "miniapp::workload::local_hamiltonian::bands",
                                                     bands.extent(0), bands.extent(1));
  for_each_in_rows(
      "miniapp::workload::local_hamiltonian::round", space, bands.extent(0), bands.extent_int(1),
      KOKKOS_LAMBDA(std::int64_t band, int g) { out(band, g) = bands(band, g); });
  space.fence("miniapp::workload::local_hamiltonian::round");
  return out;
}

View<Kokkos::complex<double>**> own_part(const ExecutionSpace& space,
                                         const std::vector<Kokkos::complex<double>>& bands,
                                         const PlaneWaves& waves, Range rows) {
  const std::vector<int> numbers = numbers_in_whole(waves);
  std::vector<Kokkos::complex<double>> own;
  for (std::int64_t row = rows.begin, length = whole_size(waves); row < rows.end; ++row) {
    for (const int number : numbers) own.push_back(bands[row * length + number]);
  }
  const auto part = allocate<Kokkos::complex<double>**>(space, "miniapp::workload::local_hamiltonian::bands",
                                                        rows.size(), waves.size());
  Kokkos::deep_copy(space, flat(part), HostView<const Kokkos::complex<double>*>(own.data(), own.size()));
  space.fence("miniapp::workload::local_hamiltonian::own_part");
  return part;
}

class LocalWorkload final : public RealWorkload<LocalWorkload> {
 public:
  LocalWorkload(const io::Group& group, const Settings& settings)
      : m_settings(settings), m_input(group, read_replicas(group, settings)), m_seed(read_seed(group)) {
    group.allow_attributes({"kind", "grid", "cutoff", "bands", "k_point", "forms", "seed", "replicate"});
    m_cutoff = group.numbers("cutoff", 1).front();
    if (group.has_attribute("k_point")) std::ranges::copy(group.numbers("k_point", 3), m_k.begin());
    m_all_forms = group.choice("forms", {"basic", "all"}, "basic") == "all";

    const dft::System& one = m_input.system();
    constexpr int longest = 4096;  // The checks transform a line of prime length n in n^2 steps.
    group.require(std::ranges::max(one.grid) <= longest, "grid", "may have at most ", longest,
                  " points a side before replication");
    group.require(m_cutoff > 0, "cutoff", "is ", m_cutoff, ", not positive");
    validate_spheres();
    const bool given = group.has("complex_bands") && group.has("gamma_bands");
    constexpr int most_given_bands = 1 << 20;
    m_bands = group.whole_number("bands", 1, given ? most_given_bands : first_orbitals(one.structure).back());
    group.require(!m_all_forms || m_bands % 2 == 0, "bands",
                  "must be even for the spinors of forms = \"all\"");
    m_given_complex = read_bands(group, "complex_bands", false);
    m_given_gamma = read_bands(group, "gamma_bands", true);

    // Stored answers are of one replica, or of the input's own replication: the number of energies says
    // which.
    std::int64_t stored_replicas = 1;
    for (const char* name : {"complex_energies", "gamma_energies"}) {
      const std::int64_t own_replicas = replicas() / point_count(settings.replicate);
      if (group.has("expected") && group.group("expected").has(name) &&
          group.group("expected").shape(name) == io::Shape{m_bands * own_replicas})
        stored_replicas = own_replicas;
    }
    auto& answers = read_answers(group, {{"complex_energies", m_bands * stored_replicas},
                                         {"gamma_energies", m_bands * stored_replicas},
                                         {"complex_projections", projection_count},
                                         {"gamma_projections", projection_count},
                                         {"subspace_projections", projection_count}});
    if (replicas() != stored_replicas) answers.set_aside();
    m_members = members_of_band_group(settings, m_bands * replicas() / run_of_bands(), m_input.grid()[0],
                                      [&](int members) { return memory_with(members); });
  }

  io::Problem problem() const override {
    const GridShape grid = m_input.grid();
    return {{"atoms", {m_input.atoms()}},
            {"grid", {grid.begin(), grid.end()}},
            {"bands", {m_bands * replicas()}}};
  }

  Memory peak_memory() const override { return memory_with(m_members); }

  Traffic traffic() const override {
    const BandSizes own = sizes_with(m_members);
    const int groups = m_settings.ranks / m_members, real = m_settings.real_bytes();
    const double complex = bytes_to_transform(own, false, real), gamma = bytes_to_transform(own, true, real);
    // The subspace matrix is summed in panels, and the left bands travel again for each.
    const double elements = all_bands() * all_bands(), panels = std::ceil(elements / panel());
    Traffic sent{{"apply_complex", 2 * complex},
                 {"apply_gamma", 2 * gamma},
                 {"subspace_matrix",
                  2 * real *
                      ((panels + 1) * bytes_to_spread(own.bands * own.waves, groups) +
                       bytes_to_sum(elements, groups) + bytes_to_sum(all_bands() * own.bands, m_members))}};
    if (!m_all_forms) return sent;
    for (const char* form : {"apply_potential", "apply_spin_up", "apply_spin_down", "apply_spinors"})
      sent[form] = 2 * complex;
    constexpr int interstitial_transforms = 10;
    const double field = bytes_to_sum(real * own.points, groups);
    sent.insert({{"apply_interstitial", interstitial_transforms * complex},
                 {"density_complex", complex + field},
                 {"density_gamma", gamma + field}});
    return sent;
  }

  Memory memory_with(int members) const {
    const BandSizes own = sizes_with(members);
    const double points = own.points, waves = own.waves, bands = own.bands;
    const double real = m_settings.real_bytes();
    constexpr int extra_fields = 5;  // ExtraFields has this many.
    const double fields = m_all_forms ? 1 + extra_fields : 1;
    // For each plane wave, a complex band has two reals and a real band one, in the input and again in the
    // output. The interstitial form adds its overlap.
    constexpr int band_reals = 6, overlap_reals = 2;
    const Memory arrays{real * ((m_all_forms ? band_reals + overlap_reals : band_reals) * bands * waves +
                                fields * points + 2 * bands * all_bands())};
    const double fetched = coefficients_per_wave * waves * std::min<double>(bands, bands_at_a_time(waves));
    // The checks hold the input and output of the bands that they have fetched, four mixtures of the bands,
    // four copies of the subspace matrix, each field's spectrum, and a field to work in.
    constexpr int complex_bytes = sizeof(direct::Complex);
    constexpr int in_and_out_bytes = 2 * complex_bytes, mixture_bytes = 4 * complex_bytes;
    constexpr int subspace_bytes = 4 * complex_bytes, work_bytes = sizeof(double);
    const Memory checks{
        0,
        fetched * (on_host ? in_and_out_bytes : in_and_out_bytes + 2 * real) +
            coefficients_per_wave * waves * mixture_bytes + subspace_bytes * bands * all_bands() +
            (complex_bytes * fields + work_bytes) * static_cast<double>(point_count(m_input.system().grid))};
    // Several groups find the subspace matrix from three copies of a sixteenth of their bands, and in panels.
    constexpr double traded_share = 3.0 / 16;
    const Memory traded{
        members == m_settings.ranks
            ? 0
            : 2 * real * (traded_share * bands * waves + std::min(panel(), all_bands() * all_bands()))};
    return arrays + checks + traded + local_hamiltonian_memory(m_settings, own);
  }

  template <class Real>
  void run_as(Run& run) const {
    const dft::System system = dft::replicated(m_input.system(), m_input.replicas());
    const BandGroups groups(run.context().communicator, m_members);
    const PlaneWaves::Share share{groups.within.rank, m_members};
    const PlaneWaves complex_waves(system.structure.cell, system.grid, m_cutoff, replicated_k(), share);
    const auto gamma_waves = PlaneWaves::gamma(system.structure.cell, system.grid, m_cutoff, share);
    if (m_settings.ranks > 1)
      run.note(text("the ranks form ", groups.across.size, " band groups of ", m_members));

    const auto bands = static_cast<int>(m_bands * replicas());
    const Range runs = groups.across.share(bands / run_of_bands());
    const Range rows{runs.begin * run_of_bands(), runs.end * run_of_bands()};
    const auto forms_of = [&](const PlaneWaves& waves) {
      return LocalForms<Real>(
          run, groups,
          {waves, bands, rows, run.ranks(), groups.within.transport.get(), groups.across.transport.get()},
          make_bands<Real>(run.space(), system.structure, waves, rows), m_seed);
    };
    LocalForms<Real> complex = forms_of(complex_waves), gamma = forms_of(gamma_waves);
    const Range own_planes = groups.within.share(system.grid[0]);
    const GridBox planes{{static_cast<int>(own_planes.begin), 0, 0},
                         {static_cast<int>(own_planes.size()), system.grid[1], system.grid[2]}};
    const std::vector<double> potential = m_input.potential({m_input.system().grid});
    const CheckedField<Real> v(run.space(), m_input, planes, potential);
    std::optional<ExtraFields<Real>> extra;
    if (m_all_forms) extra.emplace(run.space(), m_input, planes, potential);

    const auto make = [&](Variant variant) {
      return Plans<Real>{{run.context(), groups, complex_waves, complex.count(), variant},
                         {run.context(), groups, gamma_waves, gamma.count(), variant}};
    };
    const auto exercise = [&](Plans<Real>& plans) {
      complex.launch(plans.complex, v);
      gamma.launch(plans.gamma, v);
    };
    run.for_each_tuned_plan(
        "apply_complex, apply_gamma", precision_of<Real>, make, exercise, [&](Plans<Real>& plans) {
          run.offer_rate(2.0 * bands * static_cast<double>(point_count(system.grid)), "band points/s",
                         {apply(run, complex, plans.complex, v), apply(run, gamma, plans.gamma, v)},
                         {2.0 * bands, "band applications/s"});
          const auto [subspace, projections] = complex.subspace_matrix(plans.complex);
          answer(run, *subspace, "subspace_projections", projections,
                 complex.survey().subspace_projection_size());
          if (!extra) return;
          complex.potential_only(plans.complex, v);
          complex.collinear(plans.complex, v, extra->bz);
          complex.spinors(plans.complex, v, extra->bx, extra->by, extra->bz);
          complex.interstitial(plans.complex, extra->step_times_v, extra->step);
          complex.density(plans.complex);
          gamma.density(plans.gamma);
        });
  }

 private:
  using Coefficients = std::vector<Kokkos::complex<double>>;

  std::int64_t replicas() const { return point_count(m_input.replicas()); }

  double all_bands() const { return static_cast<double>(m_bands) * static_cast<double>(replicas()); }
  double panel() const { return static_cast<double>(panel_elements(*m_settings.launch)); }
  /// The two rows of a spinor stay in one group.
  int run_of_bands() const { return m_all_forms ? 2 : 1; }

  BandSizes sizes_with(int members) const {
    Cell cell = m_input.system().structure.cell;
    for (int a = 0; a < 3; ++a) cell[a] = m_input.replicas()[a] * cell[a];
    return {cell, m_input.grid(), m_cutoff,
            run_of_bands() * std::ceil(all_bands() / run_of_bands() * members / m_settings.ranks), members};
  }

  /// The same k-point has larger coordinates in the replicated cell's shorter reciprocal vectors.
  Vector3 replicated_k() const {
    Vector3 k = m_k;
    for (int a = 0; a < 3; ++a) k[a] *= m_input.replicas()[a];
    return k;
  }

  /// A grid that just holds one replica's plane waves may be too small for the finer mesh of several.
  void validate_spheres() const {
    Cell cell = m_input.system().structure.cell;
    sphere_reach(cell, m_input.system().grid, m_cutoff, m_k);
    for (int a = 0; a < 3; ++a) cell[a] = m_input.replicas()[a] * cell[a];
    try {
      sphere_reach(cell, m_input.grid(), m_cutoff, replicated_k());
    } catch (const InputError& error) {
      throw InputError(text("after replication, ", error.what()));
    }
  }

  double waves_per_replica() const { return waves_within(m_input.system().structure.cell, m_cutoff); }

  Coefficients read_bands(const io::Group& group, const std::string& name, bool real) const {
    if (!group.has(name)) return {};
    group.require(replicas() == 1, name, "given bands cannot be replicated");
    const dft::System& one = m_input.system();
    const auto stored_parts = static_cast<double>(group.raw_array(name).values.size());
    // Listing a larger sphere takes long, so the dataset's size must first be plausible.
    constexpr double quickly_listed_waves = 0x1p20;
    group.require(waves_per_replica() < std::max(quickly_listed_waves, 2 * stored_parts), name,
                  "is too short for about ", waves_per_replica(), " plane waves");
    const PlaneWaves waves = real ? PlaneWaves::gamma(one.structure.cell, one.grid, m_cutoff)
                                  : PlaneWaves(one.structure.cell, one.grid, m_cutoff, m_k);
    const auto parts = group.array(name, {m_bands, waves.size(), 2}).values;
    Coefficients bands(parts.size() / 2);
    for (std::size_t i = 0; i < bands.size(); ++i) {
      bands[i] = Kokkos::complex<double>{parts[2 * i], parts[2 * i + 1]};
      group.require(
          !waves.real() || parts[2 * i + 1] == 0 || waves.miller()[i % waves.size()] != PlaneWaves::Miller{},
          name, "band ", i / waves.size(), " is not real at G = 0");
    }
    return bands;
  }

  template <class Real>
  View<Kokkos::complex<Real>**> make_bands(const ExecutionSpace& space, const Structure& structure,
                                           const PlaneWaves& waves, Range rows) const {
    const Coefficients& given = waves.real() ? m_given_gamma : m_given_complex;
    const auto bands =
        given.empty() ? dft::atomic_bands(space, structure, waves, static_cast<int>(m_bands * replicas()),
                                          rows, {0, waves.size()})
                      : own_part(space, given, waves, rows);
    if constexpr (std::is_same_v<Real, double>) {
      return bands;
    } else {
      return rounded<Real>(space, bands);
    }
  }

  void answer(Run& run, io::KernelReport& kernel, const std::string& name, const std::vector<double>& values,
              double term_size) const {
    stored().check(kernel, name, values, sum_tolerance(m_input, m_settings.single_or_lower()), term_size);
    run.result(name, {std::ssize(values)}, values);
  }

  template <class Real>
  const io::KernelReport* apply(Run& run, LocalForms<Real>& forms, LocalHamiltonian<Real>& plan,
                                const CheckedField<Real>& v) const {
    io::KernelReport& kernel = forms.apply(plan, v);
    const std::string prefix = forms.waves().real() ? "gamma_" : "complex_";
    answer(run, kernel, prefix + "energies", forms.survey().energies(), forms.survey().energy_size());
    answer(run, kernel, prefix + "projections", forms.survey().projections(),
           forms.survey().projection_size());
    return &kernel;
  }

  const Settings& m_settings;
  ElectronicInput m_input;
  std::uint64_t m_seed;
  double m_cutoff;
  Vector3 m_k = {};
  bool m_all_forms;
  std::int64_t m_bands;  ///< One replica has this many.
  int m_members = 1;     ///< A band group has this many ranks.
  Coefficients m_given_complex, m_given_gamma;
};

}  // namespace

std::unique_ptr<Workload> read_local_hamiltonian(const io::Group& group, const Settings& settings) {
  return std::make_unique<LocalWorkload>(group, settings);
}

}  // namespace miniapp::workloads
