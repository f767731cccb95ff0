#include "dft/atomic_bands.hpp"
#include "math/structure.hpp"
#include "workloads/local_forms.hpp"

namespace miniapp::workloads {

namespace {

/// The complex bands and the real ones each have a plan, and are timed together.
template <class Real>
struct Plans {
  LocalHamiltonian<Real> complex, gamma;

  Variant variant() const { return complex.variant(); }
};

/// The fields that the other forms need. An input has none, so they are shaped after the potential.
template <class Real>
struct ExtraFields {
  ExtraFields(const ExecutionSpace& space, const ElectronicInput& input, const std::vector<double>& v)
      : bx(space, input, shaped_like(v, 0.1, 1)),
        by(space, input, shaped_like(v, 0.05, 2)),
        bz(space, input, shaped_like(v, -0.2, 3)),
        step(space, input, step_times(v, std::vector(v.size(), 1.0))),
        step_times_v(space, input, step_times(v, v)) {}

  /// The step function 1 / (1 + V^2) is 1 between the atoms and falls towards 0 inside them.
  static std::vector<double> step_times(const std::vector<double>& v, std::vector<double> field) {
    for (std::size_t i = 0; i < v.size(); ++i) field[i] /= 1 + v[i] * v[i];
    return field;
  }

  CheckedField<Real> bx, by, bz, step, step_times_v;
};

class LocalWorkload final : public Workload {
 public:
  LocalWorkload(const io::Group& group, const Settings& settings)
      : m_settings(settings), m_input(group, read_copies(group, settings)), m_seed(read_seed(group)) {
    group.allow_attributes({"kind", "grid", "cutoff", "bands", "k_point", "forms", "seed", "replicate"});
    m_cutoff = group.numbers("cutoff", 1).front();
    if (group.has_attribute("k_point")) std::ranges::copy(group.numbers("k_point", 3), m_k.begin());
    m_all_forms = group.choice("forms", {"basic", "all"}, "basic") == "all";

    const dft::System& one = m_input.system();
    const PlaneWaves complex(one.structure.cell, one.grid, m_cutoff, m_k);
    const auto gamma = PlaneWaves::gamma(one.structure.cell, one.grid, m_cutoff);
    m_waves_per_copy = complex.size();
    const bool given = group.has("complex_bands") && group.has("gamma_bands");
    m_bands = group.whole_number("bands", 1, given ? 1 << 20 : first_orbitals(one.structure).back());
    group.require(!m_all_forms || m_bands % 2 == 0, "bands",
                  "must be even for the spinors of forms = \"all\"");
    m_given_complex = read_bands(group, "complex_bands", complex);
    m_given_gamma = read_bands(group, "gamma_bands", gamma);
    read_answers(group, {{"complex_energies", m_bands},
                         {"gamma_energies", m_bands},
                         {"complex_projections", projection_count},
                         {"gamma_projections", projection_count}});
  }

  io::Problem problem() const override {
    const GridShape grid = m_input.grid();
    return {
        {"atoms", {m_input.atoms()}}, {"grid", {grid.begin(), grid.end()}}, {"bands", {m_bands * copies()}}};
  }

  /// Complex and real bands, in and out, and the potential.
  double least_bytes() const override {
    const double coefficients = static_cast<double>(m_bands * m_waves_per_copy) * std::pow(copies(), 2);
    return m_settings.real_bytes() * (6 * coefficients + static_cast<double>(point_count(m_input.grid())));
  }

  void run(Run& run) const override {
    m_settings.single_precision ? run_as<float>(run) : run_as<double>(run);
  }

 private:
  using Coefficients = std::vector<direct::Complex>;

  std::int64_t copies() const { return point_count(m_input.copies()); }

  Coefficients read_bands(const io::Group& group, const std::string& name, const PlaneWaves& waves) const {
    if (!group.has(name)) return {};
    group.require(copies() == 1, name, "given bands cannot be replicated");
    const auto parts = group.array(name, {m_bands, waves.size(), 2}).values;
    Coefficients bands(parts.size() / 2);
    for (std::size_t i = 0; i < bands.size(); ++i) {
      bands[i] = {parts[2 * i], parts[2 * i + 1]};
      group.require(
          !waves.real() || parts[2 * i + 1] == 0 || waves.miller()[i % waves.size()] != PlaneWaves::Miller{},
          name, "band ", i / waves.size(), " is not real at G = 0");
    }
    return bands;
  }

  HostBands make_bands(const Run& run, const Structure& structure, const PlaneWaves& waves) const {
    const Coefficients& given = waves.real() ? m_given_gamma : m_given_complex;
    if (!given.empty()) return {waves, given};
    const auto bands = dft::atomic_bands(run.space(), structure, waves, static_cast<int>(m_bands * copies()));
    return {waves, converted<direct::Complex>(download(run.space(), bands))};
  }

  template <class Real>
  const io::KernelReport* apply(Run& run, LocalForms<Real>& forms, LocalHamiltonian<Real>& plan,
                                const CheckedField<Real>& v) const {
    io::KernelReport& kernel = forms.apply(plan, v);
    const HostBands& out = forms.output();
    Projections projections(m_seed);
    for (std::size_t i = 0; const double part : out.reals()) projections.add(i++, part);
    const auto answer = [&](const std::string& name, const std::vector<double>& values) {
      const std::string full = (forms.waves().real() ? "gamma_" : "complex_") + name;
      run.result(full, {std::ssize(values)}, values);
      if (copies() == 1) stored().check(kernel, full, values, 10 * LocalForms<Real>::tolerance);
    };
    answer("energies", expectation_values(forms.bands(), out));
    answer("projections", projections.sums());
    return &kernel;
  }

  template <class Real>
  void run_as(Run& run) const {
    if (copies() > 1 && !stored().empty())
      run.note("replication changes the bands, so the stored answers were not used");
    const dft::System system = dft::replicated(m_input.system(), m_input.copies());
    Vector3 k = m_k;
    for (int a = 0; a < 3; ++a) k[a] *= m_input.copies()[a];
    const PlaneWaves complex_waves(system.structure.cell, system.grid, m_cutoff, k);
    const auto gamma_waves = PlaneWaves::gamma(system.structure.cell, system.grid, m_cutoff);

    const Random random = Random{m_seed}.stream(sample_stream);
    LocalForms<Real> complex(run, make_bands(run, system.structure, complex_waves), random);
    LocalForms<Real> gamma(run, make_bands(run, system.structure, gamma_waves), random);
    const std::vector<double> potential = m_input.potential();
    const CheckedField<Real> v(run.space(), m_input, potential);
    std::optional<ExtraFields<Real>> extra;
    if (m_all_forms) extra.emplace(run.space(), m_input, potential);

    const int bands = complex.bands().count();
    const auto make = [&](Variant variant) {
      return Plans<Real>{{run.context(), complex_waves, bands, variant},
                         {run.context(), gamma_waves, bands, variant}};
    };
    run.for_each_plan(precision_of<Real>, make, [&](Plans<Real>& plans) {
      run.offer_rate(2.0 * bands * static_cast<double>(point_count(system.grid)), "band points/s",
                     {apply(run, complex, plans.complex, v), apply(run, gamma, plans.gamma, v)});
      complex.subspace_matrix(plans.complex);
      if (!extra) return;
      complex.potential_only(plans.complex, v);
      complex.collinear(plans.complex, v, extra->bz);
      complex.spinors(plans.complex, v, extra->bx, extra->by, extra->bz);
      complex.interstitial(plans.complex, extra->step_times_v, extra->step);
      complex.density(plans.complex);
      gamma.density(plans.gamma);
    });
  }

  const Settings& m_settings;
  ElectronicInput m_input;
  std::uint64_t m_seed;
  double m_cutoff;
  Vector3 m_k = {};
  bool m_all_forms;
  std::int64_t m_bands;  ///< in one copy
  std::int64_t m_waves_per_copy;
  Coefficients m_given_complex, m_given_gamma;
};

}  // namespace

std::unique_ptr<Workload> read_local_hamiltonian(const io::Group& group, const Settings& settings) {
  return std::make_unique<LocalWorkload>(group, settings);
}

}  // namespace miniapp::workloads
