#include "dft/potential.hpp"

#include "dft/functionals.hpp"
#include "dft/integral.hpp"

namespace miniapp::dft {

namespace {

PlaneWaves density_waves(const Model& model) {
  // These waves are never multiplied by others, so they need no room to spare. PlaneWaves insists on it.
  constexpr int padding = 3;
  constexpr int density_cutoff_ratio = 4;
  const GridShape padded{padding * model.grid[0], padding * model.grid[1], padding * model.grid[2]};
  return PlaneWaves::gamma(model.structure.cell, padded, density_cutoff_ratio * model.cutoff);
}

/// The result is 1 / G^2, or zero at the origin, where the ions' background cancels the pole.
KOKKOS_INLINE_FUNCTION double inverse_square(const Sphere& sphere, int g) {
  return g == sphere.origin() ? 0 : 1 / dot(sphere.vector(g), sphere.vector(g));
}

/// The result is the coefficient of the derivative along one axis.
KOKKOS_INLINE_FUNCTION Complex differentiated(const Sphere& sphere, int g, int axis, Complex coefficient) {
  return Complex(0, sphere.vector(g)[axis]) * coefficient;
}

}  // namespace

Potential::Potential(const ExecutionSpace& space, const Model& model)
    : m_space(space),
      m_model(model),
      m_sphere(space, density_waves(model)),
      m_transform(space, model.grid, m_sphere),
      m_ions(space, model, m_sphere),
      m_density(allocate<Complex*>(space, "miniapp::dft::density_spectrum", m_sphere.size())),
      m_potential(allocate<Complex*>(space, "miniapp::dft::potential_spectrum", m_sphere.size())),
      m_xc(zeros<Complex*>(space, "miniapp::dft::xc_spectrum", m_sphere.size())),
      m_core(allocate<double*>(space, "miniapp::dft::core",
                               model.has_core_correction() ? point_count(model.grid) : 0)),
      m_work(allocate<double**>(space, "miniapp::dft::gradient", model.functional == Functional::pbe ? 3 : 1,
                                point_count(model.grid))) {}

void Potential::place_atoms() {
  m_ions.place_atoms();
  if (m_core.size() > 0) m_transform.backward(m_ions.core_density(), m_core);
}

void Potential::atomic_density(const Field& rho) const { m_transform.backward(m_ions.density(), rho); }

double Potential::build(const Field& rho, const Field& v) {
  const Sphere sphere = m_sphere;
  const Spectrum density = m_density, potential = m_potential, local = m_ions.potential();
  const Spectrum core_spectrum = m_ions.core_density(), xc_spectrum = m_xc;
  const Field core = m_core;
  const View<double**> work = m_work;
  const Functional functional = m_model.functional;
  const int axes = functional == Functional::pbe ? 3 : 0;
  const RangePolicy points(m_space, 0, rho.size());
  const Cell& cell = m_model.structure.cell;
  const double per_point = volume(cell) / static_cast<double>(rho.size());
  const auto component = [&](int axis) { return Field(Kokkos::subview(work, axis, Kokkos::ALL)); };

  m_transform.forward(rho, KOKKOS_LAMBDA(int g, Complex coefficient) { density(g) = coefficient; });
  // Six sums are the Hartree energy's strain derivative. That energy follows, and then the energy in the
  // ions' potential. All are per volume.
  Sums<double, 8> waves;
  Kokkos::parallel_reduce(
      "miniapp::dft::hartree", RangePolicy(m_space, 0, sphere.size()),
      KOKKOS_LAMBDA(int g, Sums<double, 8>& sums) {
        const Vector3 q = sphere.vector(g);
        const double inverse = inverse_square(sphere, g);
        const Complex hartree = 4 * pi * inverse * density(g);
        const Complex charge = sphere.weight(g) * conj(density(g));
        potential(g) = local(g) + hartree;
        add_dyad(sums.value, (charge * hartree).real() * inverse, q);
        sums[6] += (charge * hartree).real() / 2;
        sums[7] += (charge * local(g)).real();
      },
      waves);

  // A gradient functional's potential is df/drho - div h, where h = df/d(grad rho) takes the gradient's
  // place.
  for (int axis = 0; axis < axes; ++axis) {
    m_transform.backward(
        KOKKOS_LAMBDA(int g) { return differentiated(sphere, g, axis, density(g) + core_spectrum(g)); },
        component(axis));
  }
  Sums<double, 7> xc;  // Six sums are the tensor h grad rho, and the last is the energy.
  Kokkos::parallel_reduce(
      "miniapp::dft::exchange_correlation", points,
      KOKKOS_LAMBDA(std::int64_t i, Sums<double, 7>& sums) {
        const Vector3 gradient = axes > 0 ? Vector3{work(0, i), work(1, i), work(2, i)} : Vector3{};
        const double total = core.size() > 0 ? rho(i) + core(i) : rho(i);
        const Xc f = exchange_correlation(functional, total, dot(gradient, gradient));
        v(i) = f.slope[0];
        for (int a = 0; a < axes; ++a) work(a, i) = 2 * f.slope[1] * gradient[a];
        add_dyad(sums.value, 2 * f.slope[1], gradient);
        sums[6] += f.value;
      },
      xc);
  for (int axis = 0; axis < axes; ++axis) {
    m_transform.forward(
        component(axis),
        KOKKOS_LAMBDA(int g, Complex h) { potential(g) -= differentiated(sphere, g, axis, h); });
  }
  m_transform.backward(potential, component(0));
  Kokkos::parallel_for(
      "miniapp::dft::add_potentials", points, KOKKOS_LAMBDA(std::int64_t i) { v(i) += work(0, i); });
  if (core.size() > 0) {
    m_transform.forward(
        v, KOKKOS_LAMBDA(int g, Complex whole) {
          xc_spectrum(g) = whole - local(g) - 4 * pi * inverse_square(sphere, g) * density(g);
        });
  }

  const double unscreened =
      volume(cell) * (waves[6] + waves[7]) + per_point * xc[6] - integral(m_space, cell, rho, v);
  m_strain = {};
  m_strain.add_strain(waves.value, volume(cell));
  m_strain.add_strain(xc.value, -per_point);
  m_strain.add_dilation(unscreened);  // This energy is E_xc - <rho v_xc> - E_Hartree.
  return unscreened + m_ions.energy();
}

void Potential::add_derivatives(const Field& rho, Derivatives& derivatives) const {
  const Spectrum density = m_density;
  m_transform.forward(rho, KOKKOS_LAMBDA(int g, Complex coefficient) { density(g) = coefficient; });
  m_ions.add_derivatives(density, m_xc, derivatives);
  derivatives.add_strain(m_strain.by_strain);
}

}  // namespace miniapp::dft
