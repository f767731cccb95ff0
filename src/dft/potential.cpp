#include "dft/potential.hpp"

#include "dft/functionals.hpp"

namespace miniapp::dft {

namespace {

PlaneWaves density_waves(const Model& model, const Communicator& ranks) {
  // These waves are never multiplied by others, so they need no room to spare. PlaneWaves insists on it.
  constexpr int padding = 3;
  constexpr int density_cutoff_ratio = 4;
  const GridShape padded{padding * model.grid[0], padding * model.grid[1], padding * model.grid[2]};
  return PlaneWaves::gamma(model.structure.cell, padded, density_cutoff_ratio * model.cutoff,
                           {ranks.rank, ranks.size});
}

/// The result is 1 / G^2, or zero at the origin, where the ions' background cancels the pole.
KOKKOS_INLINE_FUNCTION double inverse_square(const Sphere& sphere, int g) {
  return g == sphere.origin() ? 0 : 1 / dot(sphere.vector(g), sphere.vector(g));
}

/// The result is the coefficient of the derivative along one axis.
KOKKOS_INLINE_FUNCTION Complex differentiated(const Sphere& sphere, int g, int axis, Complex coefficient) {
  return Complex(0, sphere.vector(g)[axis]) * coefficient;
}

/// Six sums are the Hartree energy's strain derivative. That energy follows, and then the energy in the ions'
/// potential. All are per volume. `potential` receives the Hartree plus the ions' potential.
Sums<double, 8> electrostatics(const ExecutionSpace& space, const Ions& ions, const Spectrum& density,
                               const Spectrum& potential) {
  const Sphere& sphere = ions.sphere();
  const Spectrum& local = ions.potential();
  Sums<double, 8> waves;
  Kokkos::parallel_reduce(
      "miniapp::dft::hartree", RangePolicy(space, 0, sphere.size()),
      KOKKOS_LAMBDA(int g, Sums<double, 8>& sums) {
        const double inverse = inverse_square(sphere, g);
        const Complex hartree = 4 * pi * inverse * density(g);
        const Complex charge = sphere.weight(g) * conj(density(g));
        potential(g) = local(g) + hartree;
        add_dyad(sums.value, (charge * hartree).real() * inverse, sphere.vector(g));
        sums[6] += (charge * hartree).real() / 2;
        sums[7] += (charge * local(g)).real();
      },
      waves);
  return waves;
}

}  // namespace

struct Potential::XcDensity {
  Functional functional;
  int axes;  ///< The gradient has three components, or none if the functional is local.
  Field valence, core;
  View<double**> gradients;

  KOKKOS_INLINE_FUNCTION double value(std::int64_t i) const {
    return core.size() > 0 ? valence(i) + core(i) : valence(i);
  }
  KOKKOS_INLINE_FUNCTION Vector3 gradient(std::int64_t i) const {
    return axes > 0 ? Vector3{gradients(0, i), gradients(1, i), gradients(2, i)} : Vector3{};
  }
  KOKKOS_INLINE_FUNCTION double sigma(std::int64_t i) const { return dot(gradient(i), gradient(i)); }
  KOKKOS_INLINE_FUNCTION Xc energy(std::int64_t i) const {
    return exchange_correlation(functional, value(i), sigma(i));
  }
};

Potential::Potential(const Slab& slab, const Model& model)
    : Potential(slab, model, density_waves(model, slab.context.communicator)) {}

Potential::Potential(const Slab& slab, const Model& model, const PlaneWaves& waves)
    : m_slab(slab),
      m_space(slab.space()),
      m_model(model),
      m_ions(slab.context, model, Sphere(m_space, waves, {0, waves.size()})),
      m_transform(slab, waves, sphere()),
      m_density(allocate<Complex*>(m_space, "miniapp::dft::density_spectrum", sphere().size())),
      m_potential(allocate<Complex*>(m_space, "miniapp::dft::potential_spectrum", sphere().size())),
      m_xc(zeros<Complex*>(m_space, "miniapp::dft::xc_spectrum", sphere().size())),
      m_core(
          allocate<double*>(m_space, "miniapp::dft::core", model.has_core_correction() ? slab.points() : 0)),
      m_work(allocate<double**>(m_space, "miniapp::dft::gradient",
                                model.functional == Functional::pbe ? 3 : 1, slab.points())) {}

void Potential::place_atoms() {
  m_ions.place_atoms();
  if (m_model.has_core_correction()) m_transform.backward(m_ions.core_density(), m_core);
}

void Potential::atomic_density(const Field& rho) const { m_transform.backward(m_ions.density(), rho); }

void Potential::ionic(const Field& v) const { m_transform.backward(m_ions.potential(), v); }

void Potential::keep_screened_part(const Field& change) const {
  const Sphere waves = sphere();
  const Spectrum screened = m_density;
  m_transform.forward(
      change, KOKKOS_LAMBDA(int g, Complex coefficient) {
        constexpr double screening_wave_number = 0.8;  // Simple metals have about 1 per bohr.
        const double ratio = screening_wave_number * screening_wave_number * inverse_square(waves, g);
        screened(g) = ratio / (1 + ratio) * coefficient;
      });
  m_transform.backward(screened, change);
}

Potential::XcDensity Potential::load(const Field& rho) const {
  const Sphere waves = sphere();
  const Spectrum density = m_density, core = m_ions.core_density();
  const int axes = m_model.functional == Functional::pbe ? 3 : 0;
  m_transform.forward(rho, KOKKOS_LAMBDA(int g, Complex coefficient) { density(g) = coefficient; });
  for (int axis = 0; axis < axes; ++axis) {
    m_transform.backward(
        KOKKOS_LAMBDA(int g) { return differentiated(waves, g, axis, density(g) + core(g)); },
        component(axis));
  }
  return {m_model.functional, axes, rho, m_core, m_work};
}

double Potential::build(const Field& rho, const Field& v) {
  const Sphere sphere = m_ions.sphere();
  const Spectrum density = m_density, potential = m_potential, local = m_ions.potential(), xc_spectrum = m_xc;
  const View<double**> work = m_work;
  const RangePolicy points(m_space, 0, rho.size());
  const Cell& cell = m_model.structure.cell;
  const double per_point = volume(cell) / m_slab.all_points();

  const XcDensity total = load(rho);
  const Sums<double, 8> waves = electrostatics(m_space, m_ions, density, potential);

  // A gradient functional's potential is df/drho - div h, where h = df/d(grad rho) takes the gradient's
  // place.
  Sums<double, 7> xc;  // Six sums are the tensor h grad rho, and the last is the energy.
  Kokkos::parallel_reduce(
      "miniapp::dft::exchange_correlation", points,
      KOKKOS_LAMBDA(std::int64_t i, Sums<double, 7>& sums) {
        const Vector3 gradient = total.gradient(i);
        const Xc f = total.energy(i);
        v(i) = f.slope[0];
        for (int a = 0; a < total.axes; ++a) work(a, i) = 2 * f.slope[1] * gradient[a];
        add_dyad(sums.value, 2 * f.slope[1], gradient);
        sums[6] += f.value;
      },
      xc);
  for (int axis = 0; axis < total.axes; ++axis) {
    m_transform.forward(
        component(axis),
        KOKKOS_LAMBDA(int g, Complex h) { potential(g) -= differentiated(sphere, g, axis, h); });
  }
  m_transform.backward(potential, component(0));
  Kokkos::parallel_for(
      "miniapp::dft::add_potentials", points, KOKKOS_LAMBDA(std::int64_t i) { v(i) += work(0, i); });
  if (m_model.has_core_correction()) {
    m_transform.forward(
        v, KOKKOS_LAMBDA(int g, Complex whole) {
          xc_spectrum(g) = whole - local(g) - 4 * pi * inverse_square(sphere, g) * density(g);
        });
  }

  const double unscreened =
      volume(cell) * (waves[6] + waves[7]) + per_point * xc[6] - own_integral(m_slab, cell, rho, v);
  m_strain = {};
  m_strain.add_strain(waves.value, volume(cell));
  m_strain.add_strain(xc.value, -per_point);
  m_strain.add_dilation(unscreened);  // This energy is E_xc - <rho v_xc> - E_Hartree.
  return total_of_ranks(m_slab.context, unscreened + m_ions.energy());
}

void Potential::add_derivatives(const Field& rho, Derivatives& derivatives) const {
  const Spectrum density = m_density;
  m_transform.forward(rho, KOKKOS_LAMBDA(int g, Complex coefficient) { density(g) = coefficient; });
  m_ions.add_derivatives(density, m_xc, derivatives);
  derivatives.add_strain(m_strain.by_strain);
}

Potential::Tangent Potential::tangent_at(const Field& rho) const {
  const XcDensity total = load(rho);
  auto tangent = allocate<Vector3*>(m_space, "miniapp::dft::xc_tangent", rho.size());
  Kokkos::parallel_for(
      "miniapp::dft::xc_tangent", RangePolicy(m_space, 0, rho.size()), KOKKOS_LAMBDA(std::int64_t i) {
        const Xc f = total.energy(i);
        tangent(i) = {f.value - f.slope[0] * total.value(i) - f.slope[1] * total.sigma(i), f.slope[0],
                      f.slope[1]};
      });
  return tangent;
}

double Potential::energy_along(const Tangent& tangent, const Field& rho) const {
  const XcDensity total = load(rho);
  double xc = 0;
  Kokkos::parallel_reduce(
      "miniapp::dft::xc_along_tangent", RangePolicy(m_space, 0, rho.size()),
      KOKKOS_LAMBDA(std::int64_t i, double& sum) {
        sum += dot(tangent(i), Vector3{1, total.value(i), total.sigma(i)});
      },
      xc);
  const double hartree = electrostatics(m_space, m_ions, m_density, m_potential)[6];
  return total_of_ranks(
      m_slab.context,
      volume(m_model.structure.cell) * (hartree + xc / m_slab.all_points()) + m_ions.energy());
}

}  // namespace miniapp::dft
