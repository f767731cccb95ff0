// A block eigensolver finds real plane-wave bands of the local Hamiltonian plus the projectors.

#include "dft/atomic_bands.hpp"
#include "dft/band_trade.hpp"
#include "dft/block_eigensolver.hpp"
#include "dft/projectors.hpp"
#include "dft/scaling.hpp"
#include "math/structure.hpp"
#include "miniapp/local_hamiltonian.hpp"

namespace miniapp::dft {

namespace {

/// The eigensolver's ceiling lies this many Hartree above the cutoff.
constexpr int ceiling_above_cutoff = 100;

/// The flux is the sum of G G^T |band(G)|^2 over the bands, and the rank's waves and their opposites.
Sums<double, 6> momentum_flux(const ExecutionSpace& space, const Sphere& sphere,
                              const View<Complex**>& bands) {
  Sums<double, 6> flux;
  Kokkos::parallel_reduce(
      "miniapp::dft::momentum_flux", RangePolicy(space, 0, sphere.size()),
      KOKKOS_LAMBDA(int g, Sums<double, 6>& sums) {
        double square = 0;
        for (int band = 0; band < bands.extent_int(0); ++band)
          square += (conj(bands(band, g)) * bands(band, g)).real();
        add_dyad(sums.value, sphere.weight(g) * square, sphere.vector(g));
      },
      flux);
  return flux;
}

/// `out` gains the bands times the kinetic energy that each wave has gained by a strain.
void add_kinetic_change(const ExecutionSpace& space, const Sphere& before, const Sphere& after,
                        const View<Complex**>& bands, const View<Complex**>& out) {
  for_each_in_rows(
      "miniapp::dft::kinetic_change", space, bands.extent_int(0), before.size(),
      KOKKOS_LAMBDA(std::int64_t band, int g) {
        out(band, g) +=
            dot(after.vector(g) - before.vector(g), after.vector(g) + before.vector(g)) / 2 * bands(band, g);
      });
}

class PlaneWaveBasis final : public Basis {
 public:
  PlaneWaveBasis(const Context& context, const Model& model, const BandGroups& groups,
                 const PlaneWaves& waves, Variant variant, const Measure& measure)
      : m_context(context),
        m_model(model),
        m_measure(measure),
        m_planned_cell(waves.cell()),
        m_trade(context, groups, model.grid, waves.size(), model.bands),
        m_sphere(context.space, waves, m_trade.kept_waves()),
        m_local(context, groups, waves, divide_up(model.bands, groups.across.size), variant),
        m_projectors(context, model, m_sphere),
        m_solver(context, m_sphere, model.bands, model.cutoff + ceiling_above_cutoff, measure) {
    constexpr int most_guesses_per_band = 3;
    const auto guesses = std::min<std::int64_t>(first_orbitals(model.structure).back(),
                                                most_guesses_per_band * std::int64_t{model.bands});
    const Range kept = m_trade.kept_waves();
    const std::vector<int> numbers = numbers_in_whole(waves);
    m_solver.start_from(
        atomic_bands(context.space, model.structure, waves, static_cast<int>(guesses), {0, guesses}, kept),
        upload(context.space, "miniapp::dft::wave_numbers",
               std::vector(numbers.begin() + kept.begin, numbers.begin() + kept.end)),
        whole_size(waves));
  }

  const Slab& slab() const override { return m_trade.slab(); }
  Variant variant() const override { return m_local.variant(); }

  void place_atoms() override {
    m_measure("projectors", [&] { m_projectors.place_atoms(); });
  }

  Eigenvalues solve(const Field& v, const Effort& effort) override {
    Field of_group;
    bool gathered = false;
    const auto hamiltonian = [&](const Matrix& bands, const Matrix& out) {
      m_measure("apply_gamma", [&] {
        if (!std::exchange(gathered, true)) of_group = m_trade.to_group(v);
        apply_local(of_group, bands, out);
      });
      m_measure("projectors", [&] { m_projectors.apply(bands, out); });
      if (m_model.structure.cell != m_planned_cell)
        add_kinetic_change(m_context.space, m_sphere, m_projectors.sphere(), as_complex(bands),
                           as_complex(out));
    };
    return m_solver.solve(hamiltonian, effort);
  }

  void density(const std::vector<double>& occupations, const Field& rho) override {
    m_occupations = occupations;
    m_measure("density", [&] {
      const Range rows = m_trade.rows_of_group(m_model.occupied());
      const auto own = upload(m_context.space, "miniapp::dft::occupations",
                              std::vector(occupations.begin() + rows.begin, occupations.begin() + rows.end));
      const auto bands = m_trade.to_group(occupied());
      m_trade.sum_of_groups(rho, [&](const Field& planes) { m_local.density(own, bands, planes); });
      m_context.space.fence("miniapp::dft::density");
    });
  }

  double bare_energy() override {
    const Matrix bands = weighed();
    const auto flux = momentum_flux(m_context.space, m_sphere, as_complex(bands));
    constexpr int xx = 0, yy = 3, zz = 5;
    const double kinetic = total_of_ranks(m_context, flux[xx] + flux[yy] + flux[zz]);
    return kinetic + m_projectors.energy(bands);
  }

  void add_derivatives(const Field& /*v*/, const Field& /*rho*/, Derivatives& derivatives) override {
    const Matrix bands = weighed();
    derivatives.add_strain(momentum_flux(m_context.space, m_sphere, as_complex(bands)).value, -2);
    m_measure("projectors", [&] { m_projectors.add_derivatives(bands, derivatives); });
  }

 private:
  void apply_local(const Field& v, const Matrix& bands, const Matrix& out) {
    const int rows = bands.extent_int(0), at_a_time = m_trade.alone() ? rows : m_model.bands;
    for (int first = 0; first < rows; first += at_a_time) {
      const Range some{first, std::min(first + at_a_time, rows)};
      const auto in = m_trade.to_group(rows_of(bands, some));
      m_trade.from_group(rows_of(out, some),
                         [&](const View<Complex**>& result) { m_local.apply(v, in, result); });
    }
  }

  Matrix occupied() const { return rows_of(m_solver.bands(), 0, m_model.occupied()); }
  /// Two electrons in each of these rows stand for the occupied bands.
  Matrix weighed() const {
    Matrix bands = rows_of(m_solver.spare(), 0, m_model.occupied());
    scale(m_context.space, occupied(),
          upload(m_context.space, "miniapp::dft::weights", band_weights(m_occupations)), true, bands);
    return bands;
  }

  Context m_context;
  const Model& m_model;
  Measure m_measure;
  Cell m_planned_cell;  ///< The sphere and the local Hamiltonian keep this cell.
  BandTrade m_trade;
  Sphere m_sphere;
  LocalHamiltonian<double> m_local;
  Projectors m_projectors;
  BlockEigensolver m_solver;
  std::vector<double> m_occupations;
};

PlaneWaves own_waves(const Model& model, const BandGroups& groups) {
  return PlaneWaves::gamma(model.structure.cell, model.grid, model.cutoff,
                           {groups.within.rank, groups.within.size});
}

}  // namespace

std::unique_ptr<Basis> make_plane_wave_basis(const Context& context, const Model& model, Variant variant,
                                             const Measure& measure, int band_group_ranks) {
  const BandGroups groups(context.communicator, band_group_ranks);
  return std::make_unique<PlaneWaveBasis>(context, model, groups, own_waves(model, groups), variant, measure);
}

KernelTrial try_plane_wave_kernels(const Context& context, const Model& model, Variant variant,
                                   int band_group_ranks) {
  const BandGroups groups(context.communicator, band_group_ranks);
  const PlaneWaves waves = own_waves(model, groups);
  const int bands = divide_up(model.bands, groups.across.size);
  LocalHamiltonian<double> plan(context, groups, waves, bands, variant);
  const auto v = zeros<double*>(context.space, "miniapp::dft::trial_field",
                                groups.within.share(model.grid[0]).size() * model.grid[1] * model.grid[2]);
  const auto in = zeros<Complex**>(context.space, "miniapp::dft::trial_bands", bands, waves.size()),
             out = allocate<Complex**>(context.space, "miniapp::dft::trial_bands", bands, waves.size());
  return {plan.variant(), [=]() mutable { plan.apply(v, in, out); }};
}

}  // namespace miniapp::dft
