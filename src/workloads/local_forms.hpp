#pragma once

// Times and checks the forms of the local Hamiltonian, for one set of bands.

#include "local_hamiltonian/stick_map.hpp"
#include "math/lattice.hpp"
#include "miniapp/local_hamiltonian.hpp"
#include "workloads/band_checks.hpp"
#include "workloads/electronic.hpp"
#include "workloads/run.hpp"

namespace miniapp::workloads {

/// A field as the kernels take it, and as the checks do.
template <class Real>
struct CheckedField {
  CheckedField(const ExecutionSpace& space, const ElectronicInput& input, const std::vector<double>& one_copy)
      : values(upload(space, "miniapp::workload::local_hamiltonian::field",
                      converted<Real>(input.replicated(one_copy)))),
        spectrum(one_copy, input.system().grid, input.copies()) {}

  View<Real*> values;
  direct::Spectrum spectrum;
};

template <class Real>
class LocalForms {
 public:
  using Plan = LocalHamiltonian<Real>;
  using Field = CheckedField<Real>;
  using Complex = direct::Complex;
  static constexpr double tolerance = std::is_same_v<Real, float> ? 1e-5 : 1e-12;

  LocalForms(Run& run, HostBands bands, Random random)
      : m_run(run),
        m_bands(std::move(bands)),
        m_random(random),
        m_in(allocate_bands()),
        m_out(allocate_bands()),
        m_output{waves(), {}} {
    if constexpr (std::is_same_v<Real, double>) {
      Kokkos::deep_copy(space(), flat(m_in), on_the_host(m_bands));
    } else {
      const auto all = on_the_host(m_bands);
      const std::vector<typename Plan::Complex> rounded(all.data(), all.data() + all.size());
      Kokkos::deep_copy(space(), flat(m_in),
                        upload(space(), "miniapp::workload::local_hamiltonian::rounded", rounded));
    }
    space().fence("miniapp::workload::local_hamiltonian::bands");

    // 5 n log2 n for each line of length n that is not all zeros, and half of that for a real band.
    const StickCounts counts = stick_counts();
    const auto [n0, n1, n2] = waves().grid();
    m_transform_flops =
        5.0 * n0 *
        (counts.sticks * std::log2(n0) + counts.rows * n2 * std::log2(n2) + 1.0 * n1 * n2 * std::log2(n1));
    if (waves().real()) m_transform_flops /= 2;
  }

  const HostBands& bands() const { return m_bands; }
  const PlaneWaves& waves() const { return m_bands.waves; }
  /// Of the last form that was run.
  const HostBands& output() const { return m_output; }

  io::KernelReport& apply(Plan& plan, const Field& v) {
    return form(
        waves().real() ? "apply_gamma" : "apply_complex", work(2, 1, 2),
        [&] { plan.apply(v.values, m_in, m_out); },
        [&](int band, int g) { return kinetic(band, g) + convolve(v, band, g); });
  }

  /// Follows `apply`, whose output it uses.
  void subspace_matrix(Plan& plan) {
    const double n = m_bands.count();
    const typename Plan::Matrix matrix(
        Kokkos::view_alloc(space(), "miniapp::workload::local_hamiltonian::subspace"), m_bands.count(),
        m_bands.count());
    auto& kernel = m_run.time(
        "subspace_matrix", {8 * n * n * waves().size(), (2.0 * waves().size() + n) * n * 2 * sizeof(Real)},
        [&] { poison(space(), matrix); }, [&] { plan.subspace_matrix(m_in, m_out, matrix); });
    kernel.variant = name_of(plan.unfused_variant());
    // A long sum in single precision gathers more rounding than a transform does.
    kernel.checks.push_back(
        {"Hermiticity and direct sums",
         subspace_error(m_bands, output(), converted<Complex>(download(space(), matrix)), m_random),
         10 * tolerance});
  }

  void potential_only(Plan& plan, const Field& v) {
    form(
        "apply_potential", work(2, 1, 2), [&] { plan.apply_potential(v.values, m_in, m_out); },
        [&](int band, int g) { return convolve(v, band, g); });
  }

  void collinear(Plan& plan, const Field& v, const Field& bz) {
    for (const int spin : {1, -1}) {
      form(
          spin > 0 ? "apply_spin_up" : "apply_spin_down", work(2, 2, 2),
          [&] { plan.apply_collinear(v.values, bz.values, spin, m_in, m_out); },
          [&](int band, int g) {
            return kinetic(band, g) + convolve(v, band, g) + 1.0 * spin * convolve(bz, band, g);
          });
    }
  }

  /// Neighbouring bands make a spinor, so their number must be even.
  void spinors(Plan& plan, const Field& v, const Field& bx, const Field& by, const Field& bz) {
    auto& kernel = form(
        "apply_spinors", work(2, 4, 2),
        [&] { plan.apply_spinors(v.values, {bx.values, by.values, bz.values}, m_in, m_out); },
        [&](int row, int g) {
          const double spin = row % 2 == 0 ? 1 : -1;
          return kinetic(row, g) + convolve(v, row, g) + spin * convolve(bz, row, g) +
                 convolve(bx, row ^ 1, g) - Complex(0, spin) * convolve(by, row ^ 1, g);
        },
        2);
    kernel.variant = name_of(plan.unfused_variant());
  }

  void interstitial(Plan& plan, const Field& step_times_v, const Field& step) {
    const auto overlap = allocate_bands();
    poison(space(), overlap);
    auto& kernel = form(
        "apply_interstitial", work(9, 2, 3),
        [&] { plan.apply_interstitial(step_times_v.values, step.values, m_in, m_out, overlap); },
        [&](int band, int g) {
          const Vector3 q = waves().wave_vector(waves().miller()[g]);
          Complex sum = convolve(step_times_v, band, g);
          for (int a = 0; a < 3; ++a) sum += q[a] / 2 * convolve(step, band, g, a);
          return sum;
        });
    check(kernel, "overlap: ", fetch(overlap), [&](int band, int g) { return convolve(step, band, g); }, 1);
  }

  void density(Plan& plan) {
    std::vector<double> occupations(m_bands.count());
    for (int band = 0; band < m_bands.count(); ++band) occupations[band] = 2 - 0.25 * (band % 4);
    const auto weights =
        upload(space(), "miniapp::workload::local_hamiltonian::occupations", converted<Real>(occupations));
    const auto rho = allocate<Real*>(space(), "miniapp::workload::local_hamiltonian::density",
                                     point_count(waves().grid()));
    auto& kernel = m_run.time(
        waves().real() ? "density_gamma" : "density_complex", work(1, 1, 1), [&] { poison(space(), rho); },
        [&] { plan.density(weights, m_in, rho); });
    kernel.variant = name_of(plan.unfused_variant());
    kernel.checks.push_back(
        {"direct Fourier sums and norm",
         density_error(m_bands, occupations, converted<double>(download(space(), rho)), m_random),
         tolerance});
  }

 private:
  struct StickCounts {
    double sticks = 0, rows = 0;
  };

  StickCounts stick_counts() const {
    StickCounts counts;
    for (const auto& row : local::StickMap(waves()).rows) {
      counts.sticks += std::max(row.end - row.begin, 0);
      ++counts.rows;
    }
    return counts;
  }

  const ExecutionSpace& space() const { return m_run.space(); }

  typename Plan::Output allocate_bands() const {
    return allocate<typename Plan::Complex**>(space(), "miniapp::workload::local_hamiltonian::bands",
                                              m_bands.count(), waves().size());
  }
  static HostView<Kokkos::complex<double>*> on_the_host(HostBands& bands) {
    return HostView<Kokkos::complex<double>*>(
        reinterpret_cast<Kokkos::complex<double>*>(bands.coefficients.data()), bands.coefficients.size());
  }

  /// Bands are large, so they go straight to their place where they can.
  const HostBands& fetch(const typename Plan::Output& bands) {
    if constexpr (std::is_same_v<Real, double>) {
      m_output.coefficients.resize(bands.size());
      Kokkos::deep_copy(space(), on_the_host(m_output), flat(bands));
      space().fence("miniapp::workload::local_hamiltonian::fetch");
    } else {
      m_output.coefficients = converted<Complex>(download(space(), bands));
    }
    return m_output;
  }

  /// From the transforms of each band, and the numbers of fields and of band arrays that are read or written.
  Work work(int transforms, int fields, int band_arrays) const {
    return {m_transform_flops * transforms * m_bands.count(),
            sizeof(Real) * (1.0 * fields * point_count(waves().grid()) + 2.0 * band_arrays * m_in.size())};
  }

  Complex kinetic(int band, int g) const {
    const Vector3 q = waves().wave_vector(waves().miller()[g]);
    return dot(q, q) / 2 * m_bands[band][g];
  }
  Complex convolve(const Field& field, int band, int g, int axis = -1) const {
    return field.spectrum.convolve(waves(), m_bands[band], g, axis);
  }

  void check(io::KernelReport& kernel, const std::string& prefix, const HostBands& out,
             const Formula& formula, int rows) const {
    kernel.checks.push_back({prefix + "direct Fourier sums of a sample",
                             sample_error(m_bands, out, formula, m_random), tolerance});
    kernel.checks.push_back(
        {prefix + "Hermiticity", hermiticity_error(m_bands, out, rows, m_random), tolerance});
  }

  io::KernelReport& form(const std::string& name, Work needed, const std::function<void()>& call,
                         const Formula& formula, int rows = 1) {
    auto& kernel = m_run.time(name, needed, [&] { poison(space(), m_out); }, call);
    check(kernel, "", fetch(m_out), formula, rows);
    return kernel;
  }

  Run& m_run;
  HostBands m_bands;
  Random m_random;
  typename Plan::Output m_in, m_out;
  HostBands m_output;
  double m_transform_flops;
};

}  // namespace miniapp::workloads
