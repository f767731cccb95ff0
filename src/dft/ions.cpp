#include "dft/ions.hpp"

namespace miniapp::dft {

namespace {

constexpr double momentum_spacing = 0.01;
/// The Ewald sums stop where their terms have fallen to exp(-ewald_decay).
constexpr double ewald_decay = 32;

/// Each species has these form factors.
enum FormFactor { short_range_potential, free_atom, frozen_core, form_factors_per_species };

KOKKOS_INLINE_FUNCTION Dual<1> form_factor(const RadialTables& tables, int species, FormFactor which,
                                           const Vector3& q) {
  return tables(form_factors_per_species * species + which, Kokkos::sqrt(dot(q, q)));
}

/// The local potential has a short range once valence erf(r) / r is added to it.
std::vector<RadialFunction> form_factors(const Model& model) {
  // The density's cutoff is four times the bands', so its waves have q^2 / 2 <= 4 cutoff.
  const int points = table_points(momentum_spacing, std::sqrt(8 * model.cutoff));
  std::vector<RadialFunction> functions;
  for (const auto& [valence, radii, weights, local, density, projectors, core] : model.pseudopotentials) {
    std::vector<Table> integrands(form_factors_per_species, weights);
    for (std::size_t i = 0; i < radii.size(); ++i) {
      integrands[short_range_potential][i] *=
          4 * pi * radii[i] * (radii[i] * local[i] + valence * std::erf(radii[i]));
      integrands[free_atom][i] *= density[i];
      integrands[frozen_core][i] *= core.empty() ? 0 : 4 * pi * radii[i] * radii[i] * core[i];
    }
    for (Table& sums : bessel_sums(0, radii, integrands, momentum_spacing, points))
      functions.push_back({0, std::move(sums)});
  }
  return functions;
}

/// The result is the potential of the unit charge exp(-exponent r^2), with its derivative in q^2 / 2. At q =
/// 0 it is what remains once a uniform background has cancelled the pole.
KOKKOS_INLINE_FUNCTION Dual<1> gaussian_potential(const Vector3& q, double exponent) {
  if (dot(q, q) == 0) return -pi / exponent;
  const Dual<1> energy(dot(q, q) / 2, 0);
  return 2 * pi * exponential(-0.5 / exponent * energy) / energy;
}

/// The result is the local potential of one ion, times the volume.
KOKKOS_INLINE_FUNCTION Dual<1> ion_potential(const RadialTables& tables, int species, double valence,
                                             const Vector3& q) {
  return form_factor(tables, species, short_range_potential, q) - valence * gaussian_potential(q, 1);
}

}  // namespace

Ions::Ions(const Context& context, const Model& model, const Sphere& sphere)
    : m_space(context.space),
      m_model(model),
      m_own_atoms(context.communicator.share(std::ssize(model.structure.atoms))),
      m_sphere(sphere),
      m_tables(m_space, momentum_spacing, form_factors(model)),
      m_structure_factors(allocate<Complex**>(m_space, "miniapp::dft::structure_factors",
                                              model.pseudopotentials.size(), sphere.size())),
      m_potential(allocate<Complex*>(m_space, "miniapp::dft::local_potential", sphere.size())),
      m_density(allocate<Complex*>(m_space, "miniapp::dft::atomic_density", sphere.size())),
      m_core_density(allocate<Complex*>(m_space, "miniapp::dft::core_density", sphere.size())),
      m_charge(allocate<Complex*>(m_space, "miniapp::dft::ionic_charge", sphere.size())),
      m_exponent(2 * model.cutoff / ewald_decay) {
  std::vector<double> valences;
  std::ranges::transform(model.pseudopotentials, std::back_inserter(valences), &Pseudopotential::valence);
  m_valences = upload(m_space, "miniapp::dft::valences", valences);
  std::vector<int> species;
  std::ranges::transform(model.structure.atoms, std::back_inserter(species), &Atom::species);
  m_species = upload(m_space, "miniapp::dft::species", species);
}

void Ions::place_atoms() {
  const Structure& structure = m_model.structure;
  const double per_volume = 1 / volume(structure.cell);
  m_sphere.place_atoms(m_space, structure);
  Kokkos::parallel_reduce(
      "miniapp::dft::structure_factors", RangePolicy(m_space, 0, m_sphere.size()),
      KOKKOS_CLASS_LAMBDA(int g, double& energy) {
        const Vector3 q = m_sphere.vector(g);
        Complex potential, density, core, charge;
        for (int s = 0; s < m_valences.extent_int(0); ++s) {
          Complex sum;
          for (int atom = 0; atom < m_species.extent_int(0); ++atom) {
            if (m_species(atom) == s) sum += m_sphere.phase(atom, g);
          }
          m_structure_factors(s, g) = sum;
          potential += ion_potential(m_tables, s, m_valences(s), q).value * sum;
          density += form_factor(m_tables, s, free_atom, q).value * sum;
          core += form_factor(m_tables, s, frozen_core, q).value * sum;
          charge += m_valences(s) * sum;
        }
        m_potential(g) = per_volume * potential;
        m_density(g) = per_volume * density;
        m_core_density(g) = per_volume * core;
        m_charge(g) = per_volume * charge;
        energy += m_sphere.weight(g) / 2 * gaussian_potential(q, m_exponent).value *
                  (conj(m_charge(g)) * charge).real();
      },
      m_spread_energy);

  const double root = std::sqrt(m_exponent);
  const auto valence = [&](int atom) {
    return m_model.pseudopotentials[structure.atoms[atom].species].valence;
  };
  const auto is_own = [&](int atom) { return atom >= m_own_atoms.begin && atom < m_own_atoms.end; };
  m_short_energy = 0;
  m_short_derivatives = {std::vector<Vector3>(structure.atoms.size())};
  for (const Neighbour& pair :
       find_neighbours(structure, [&](int, int) { return std::sqrt(ewald_decay) / root; }, is_own)) {
    const double r = norm(pair.displacement);
    const double charges = valence(pair.from) * valence(pair.to) / 2;
    const double gaussian = 2 * root / std::sqrt(pi) * std::exp(-m_exponent * r * r);
    const double potential = r > 0 ? std::erfc(root * r) / r : -gaussian;
    m_short_energy += charges * potential;
    if (r > 0)
      m_short_derivatives.add_pair(pair, -charges * (potential + gaussian) / (r * r) * pair.displacement);
  }
}

void Ions::add_derivatives(const Spectrum& electrons, const Spectrum& xc, Derivatives& derivatives) const {
  // An atom's energy is the real part of the sum of its phases times its species' row of this.
  const auto couplings =
      allocate<Complex**>(m_space, "miniapp::dft::couplings", m_valences.size(), m_sphere.size());
  // Six sums are the strain derivative, and the last is the energy that falls as 1 / volume.
  Sums<double, 7> strain;
  Kokkos::parallel_reduce(
      "miniapp::dft::local_stress", RangePolicy(m_space, 0, m_sphere.size()),
      KOKKOS_CLASS_LAMBDA(int g, Sums<double, 7>& sums) {
        const Vector3 q = m_sphere.vector(g);
        const Complex electron = m_sphere.weight(g) * conj(electrons(g));
        const Complex on_core = m_sphere.weight(g) * conj(xc(g));
        const Dual<1> spread = gaussian_potential(q, m_exponent);
        Dual<1> energy;
        for (int s = 0; s < m_valences.extent_int(0); ++s) {
          const Dual<1> local = ion_potential(m_tables, s, m_valences(s), q);
          const Dual<1> core = form_factor(m_tables, s, frozen_core, q);
          const Complex ion = m_sphere.weight(g) * m_valences(s) * conj(m_charge(g));
          couplings(s, g) = local.value * electron + core.value * on_core + spread.value * ion;
          energy = energy + (electron * m_structure_factors(s, g)).real() * local +
                   (on_core * m_structure_factors(s, g)).real() * core +
                   (ion * m_structure_factors(s, g)).real() / 2 * spread;
        }
        add_dyad(sums.value, -energy.slope[0], q);
        sums[6] += energy.value;
      },
      strain);
  derivatives.add_strain(strain.value);
  derivatives.add_dilation(-strain[6]);

  const auto gradients = sum_for_each_atom<3>(
      "miniapp::dft::local_forces", m_space, m_species.extent_int(0), m_sphere.size(),
      KOKKOS_CLASS_LAMBDA(int atom, int g, Sums<double, 3>& sums) {
        const Vector3 term =
            (couplings(m_species(atom), g) * m_sphere.phase(atom, g)).imag() * m_sphere.vector(g);
        for (int a = 0; a < 3; ++a) sums[a] += term[a];
      });
  for (std::size_t atom = 0; atom < gradients.size(); ++atom) {
    for (int a = 0; a < 3; ++a) derivatives.by_position[atom][a] += gradients[atom][a];
  }
  derivatives.add_positions(m_short_derivatives.by_position);
  derivatives.add_strain(m_short_derivatives.by_strain);
}

}  // namespace miniapp::dft
