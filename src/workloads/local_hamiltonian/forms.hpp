#pragma once

// LocalForms times and checks the forms of the local Hamiltonian, for one set of bands. A rank has only its
// own rows and waves of them, and its own planes of the fields.

#include "comm/collectives.hpp"
#include "core/host_loops.hpp"
#include "harness/run.hpp"
#include "math/lattice.hpp"
#include "math/wave_shares.hpp"
#include "miniapp/local_hamiltonian.hpp"
#include "workloads/electronic/counts.hpp"
#include "workloads/electronic/periodic_fields.hpp"
#include "workloads/local_hamiltonian/band_checks.hpp"

namespace miniapp::workloads {

/// The kernels take a field's values, and the checks take its spectrum and its root mean square.
template <class Real>
struct CheckedField {
  CheckedField(const ExecutionSpace& space, const ElectronicInput& input, const GridBox& planes,
               const std::vector<double>& one_replica)
      : values(repeated_field<Real>(space, input, planes, values_at(input.window_for(planes), one_replica))),
        spectrum(one_replica, input.system().grid, input.replicas()),
        typical(
            std::sqrt(inner_product(one_replica, one_replica) / static_cast<double>(one_replica.size()))) {}

  View<Real*> values;
  direct::Spectrum spectrum;
  double typical;
};

/// A form transforms each band this many times, and reads or writes this many fields and arrays of bands.
struct FormCounts {
  int transforms, fields, band_arrays;
};

template <class Real>
class LocalForms {
 public:
  using Plan = LocalHamiltonian<Real>;
  using Field = CheckedField<Real>;
  using Complex = direct::Complex;

  /// The object keeps references to the run, the groups and the waves.
  LocalForms(Run& run, const BandGroups& groups, const OwnBands& own, const typename Plan::Output& bands,
             std::uint64_t seed)
      : m_run(run),
        m_groups(groups),
        m_own(own),
        m_seed(seed),
        m_bands{own.waves, {}},
        m_output{own.waves, {}},
        m_in(bands),
        m_out(allocate_bands()),
        m_at_a_time(std::min(count(), bands_at_a_time(waves().size()))),
        m_staging(
            Kokkos::view_alloc(Kokkos::WithoutInitializing, "miniapp::workload::local_hamiltonian::staging"),
            on_host ? 0 : std::int64_t{m_at_a_time} * waves().size()),
        m_sample(sample_waves(own, seed, [&](int band) { return fetch(m_in, band, m_bands)[band]; })),
        m_transform_flops(pruned_transform_flops(waves())) {}
  LocalForms(const LocalForms&) = delete;
  LocalForms& operator=(const LocalForms&) = delete;
  ~LocalForms() = default;

  /// The count is of the rank's own rows.
  int count() const { return m_in.extent_int(0); }
  const PlaneWaves& waves() const { return m_bands.waves; }
  /// The survey describes the last form that was run.
  const OperatorSurvey& survey() const { return *m_survey; }

  /// This call is neither timed nor checked.
  void launch(Plan& plan, const Field& v) const { plan.apply(v.values, m_in, m_out); }

  io::KernelReport& apply(Plan& plan, const Field& v) {
    return form(
        waves().real() ? "apply_gamma" : "apply_complex",
        work({.transforms = 2, .fields = 1, .band_arrays = 2}), {1, v.typical}, [&] { launch(plan, v); },
        [&](int band, const SampledWave& g) { return kinetic(band, g) + convolve(v, band, g); });
  }

  /// `apply` must run first, because the matrix uses its output. The result includes the matrix's
  /// projections.
  std::pair<io::KernelReport*, std::vector<double>> subspace_matrix(Plan& plan) {
    const double n = m_own.all;
    const auto all_waves = static_cast<double>(whole_size(waves()));
    const typename Plan::Matrix matrix(
        Kokkos::view_alloc(space(), "miniapp::workload::local_hamiltonian::subspace"), m_own.all, count());
    constexpr int flops_per_term = 8;  // Each term is a complex multiply-add.
    const Work needed{flops_per_term * n * n * all_waves, (2 * all_waves + n) * n * 2 * sizeof(Real)};
    const auto call = [&] { plan.subspace_matrix(m_in, m_out, matrix); };
    auto& kernel = m_run.time({"subspace_matrix", needed, {matrix}, call});
    kernel.variant = name_of(plan.unfused_variant());
    const auto elements = converted<Complex>(download(space(), matrix));
    kernel.checks.push_back(survey().check_subspace("Hermiticity and direct sums", elements,
                                                    {long_sum_tolerance, term_tolerance}));
    Projections projections(m_seed);
    for (std::uint64_t index = 2 * m_own.rows.begin * m_own.all; const Complex z : elements) {
      projections.add(index++, z.real());
      projections.add(index++, z.imag());
    }
    std::vector<double> sums = projections.sums();
    add_up_ranks(m_own.across, sums);
    return {&kernel, sums};
  }

  void potential_only(Plan& plan, const Field& v) {
    form(
        "apply_potential", work({.transforms = 2, .fields = 1, .band_arrays = 2}), {0, v.typical},
        [&] { plan.apply_potential(v.values, m_in, m_out); },
        [&](int band, const SampledWave& g) { return convolve(v, band, g); });
  }

  void collinear(Plan& plan, const Field& v, const Field& bz) {
    for (const int spin : {1, -1}) {
      form(
          spin > 0 ? "apply_spin_up" : "apply_spin_down",
          work({.transforms = 2, .fields = 2, .band_arrays = 2}), {1, v.typical + bz.typical},
          [&] { plan.apply_collinear(v.values, bz.values, spin, m_in, m_out); },
          [&](int band, const SampledWave& g) {
            return kinetic(band, g) + convolve(v, band, g) + 1.0 * spin * convolve(bz, band, g);
          });
    }
  }

  /// Neighbouring bands make a spinor, so their number must be even.
  void spinors(Plan& plan, const Field& v, const Field& bx, const Field& by, const Field& bz) {
    auto& kernel = form(
        "apply_spinors", work({.transforms = 2, .fields = 4, .band_arrays = 2}),
        {1, v.typical + bx.typical + by.typical + bz.typical},
        [&] { plan.apply_spinors(v.values, {bx.values, by.values, bz.values}, m_in, m_out); },
        [&](int row, const SampledWave& g) {
          const double spin = row % 2 == 0 ? 1.0 : -1.0;
          return kinetic(row, g) + convolve(v, row, g) + spin * convolve(bz, row, g) +
                 convolve(bx, row ^ 1, g) - Complex(0, spin) * convolve(by, row ^ 1, g);
        },
        2);
    kernel.variant = name_of(plan.unfused_variant());
  }

  void interstitial(Plan& plan, const Field& step_times_v, const Field& step) {
    const auto overlap = allocate_bands();
    const auto call = [&] {
      plan.apply_interstitial(step_times_v.values, step.values, m_in, m_out, overlap);
    };
    const Work needed = work({.transforms = 9, .fields = 2, .band_arrays = 3});
    auto& kernel = m_run.time({"apply_interstitial", needed, {m_out, overlap}, call});
    const auto hamiltonian = [&](int band, const SampledWave& g) {
      const Vector3 q = waves().wave_vector(g.miller);
      Complex sum = convolve(step_times_v, band, g);
      for (int a = 0; a < 3; ++a) sum += q[a] / 2 * convolve(step, band, g, a);
      return sum;
    };
    check(kernel, "", m_out, {step.typical, step_times_v.typical}, hamiltonian, 1);
    check(
        kernel, "overlap: ", overlap, {0, step.typical},
        [&](int band, const SampledWave& g) { return convolve(step, band, g); }, 1);
  }

  void density(Plan& plan) {
    // The occupations cycle through 2, 1.75, 1.5 and 1.25, so that neighbouring bands have different weights.
    std::vector<double> occupations(count());
    for (int band = 0; band < count(); ++band)
      occupations[band] = 2 - 0.25 * static_cast<double>((m_own.rows.begin + band) % 4);
    const auto weights =
        upload(space(), "miniapp::workload::local_hamiltonian::occupations", converted<Real>(occupations));
    const Range planes = m_groups.within.share(waves().grid()[0]);
    const std::int64_t plane = std::int64_t{waves().grid()[1]} * waves().grid()[2];
    const auto rho =
        allocate<Real*>(space(), "miniapp::workload::local_hamiltonian::density", planes.size() * plane);
    const auto call = [&] {
      plan.density(weights, m_in, rho);
      sum_over_ranks(among(m_groups.across, m_run.context()), rho);
    };
    const Work needed = work({.transforms = 1, .fields = 1, .band_arrays = 1});
    auto& kernel = m_run.time({waves().real() ? "density_gamma" : "density_complex", needed, {rho}, call});
    kernel.variant = name_of(plan.unfused_variant());
    DensitySurvey direct(m_own, m_seed);
    for (auto first = static_cast<int>(m_own.rows.begin); first < m_own.rows.end; first += m_at_a_time)
      direct.add(fetch(m_in, first, m_bands));
    kernel.checks.push_back(
        {"direct Fourier sums and norm",
         direct.error(occupations, converted<double>(download(space(), rho)), planes.begin * plane),
         tolerance});
  }

 private:
  static constexpr double tolerance = std::is_same_v<Real, float> ? 1e-5 : 1e-12;
  /// A long sum in single precision accumulates more rounding than a transform does.
  static constexpr double long_sum_tolerance = 10 * tolerance;
  /// Either may miss by this fraction of its terms, however far they cancel.
  static constexpr double term_tolerance = tolerance / 10;

  using Staging = Kokkos::View<typename Plan::Complex*, Kokkos::SharedHostPinnedSpace>;

  const ExecutionSpace& space() const { return m_run.space(); }

  typename Plan::Output allocate_bands() const {
    return allocate<typename Plan::Complex**>(space(), "miniapp::workload::local_hamiltonian::bands", count(),
                                              waves().size());
  }

  /// `to` receives the next few bands, from band `first` of all on.
  const HostBands& fetch(const typename Plan::Output& bands, int first, HostBands& to) const {
    to.count = std::min(m_at_a_time, static_cast<int>(m_own.rows.end) - first);
    const std::int64_t size = std::int64_t{to.count} * waves().size();
    const View<typename Plan::Complex*> some(bands.data() + (first - m_own.rows.begin) * waves().size(),
                                             size);
    if (!on_host) Kokkos::deep_copy(space(), Staging(m_staging.data(), size), some);
    space().fence("miniapp::workload::local_hamiltonian::fetch");
    const auto* from = on_host ? some.data() : m_staging.data();
    to.first = first;
    to.coefficients.resize(size);
    for_ranges(size, [&](Range part) {
      for (auto n = part.begin; n < part.end; ++n) to.coefficients[n] = {from[n].real(), from[n].imag()};
    });
    return to;
  }

  Work work(FormCounts counts) const {
    const auto [transforms, fields, band_arrays] = counts;
    return {m_transform_flops * transforms * m_own.all,
            sizeof(Real) * (1.0 * fields * point_count(waves().grid()) +
                            2.0 * band_arrays * m_own.all * whole_size(waves()))};
  }

  Complex kinetic(int band, const SampledWave& wave) const {
    const Vector3 q = waves().wave_vector(wave.miller);
    return wave.index < 0 ? 0 : dot(q, q) / 2 * m_bands[band][wave.index];
  }
  Complex convolve(const Field& field, int band, const SampledWave& wave, int axis = -1) const {
    return field.spectrum.convolve(waves(), m_bands[band], wave.miller, axis);
  }

  void check(io::KernelReport& kernel, const std::string& prefix, const typename Plan::Output& out,
             OperatorSize size, const Formula& formula, int rows) {
    m_survey.emplace(m_own, m_sample, rows, size, m_seed);
    for (auto first = static_cast<int>(m_own.rows.begin); first < m_own.rows.end; first += m_at_a_time)
      m_survey->add(fetch(m_in, first, m_bands), fetch(out, first, m_output), formula);
    m_survey->finish();
    kernel.checks.push_back(
        survey().check_sample(prefix + "direct Fourier sums of a sample", {tolerance, term_tolerance}));
    kernel.checks.push_back(survey().check_hermiticity(prefix + "Hermiticity", {tolerance, term_tolerance}));
  }

  io::KernelReport& form(const std::string& name, Work needed, OperatorSize size,
                         const std::function<void()>& call, const Formula& formula, int rows = 1) {
    auto& kernel = m_run.time({name, needed, {m_out}, call});
    check(kernel, "", m_out, size, formula, rows);
    return kernel;
  }

  Run& m_run;
  const BandGroups& m_groups;
  OwnBands m_own;
  std::uint64_t m_seed;
  HostBands m_bands, m_output;  ///< A formula may read only these few bands, which are being checked.
  typename Plan::Output m_in, m_out;
  int m_at_a_time;
  Staging m_staging;
  std::vector<SampledWave> m_sample;
  std::optional<OperatorSurvey> m_survey;
  double m_transform_flops;
};

}  // namespace miniapp::workloads
