#include "dft/scf.hpp"

#include "dft/mixer.hpp"
#include "dft/potential.hpp"

namespace miniapp::dft {

namespace {

/// `normalise` scales a field so that its mean is `wanted`, and returns its previous mean.
double normalise(const Slab& slab, const Field& field, double wanted) {
  const RangePolicy points(slab.space(), 0, field.size());
  double sum = 0;
  Kokkos::parallel_reduce(
      "miniapp::dft::count_electrons", points,
      KOKKOS_LAMBDA(std::int64_t i, double& partial) { partial += field(i); }, sum);
  const double mean = total_of_ranks(slab.context, sum) / slab.all_points();
  Kokkos::parallel_for(
      "miniapp::dft::normalise", points, KOKKOS_LAMBDA(std::int64_t i) { field(i) *= wanted / mean; });
  return mean;
}

/// `rho` becomes what bonding adds to the free atoms' density, extrapolated linearly from the last step.
void extrapolate_bonding(const ExecutionSpace& space, const Field& rho, const Field& atoms, const Field& last,
                         bool first) {
  Kokkos::parallel_for(
      "miniapp::dft::extrapolate", RangePolicy(space, 0, rho.size()), KOKKOS_LAMBDA(std::int64_t i) {
        const double bonding = rho(i) - atoms(i);
        rho(i) = first ? bonding : 2 * bonding - last(i);
        last(i) = bonding;
      });
}

/// `sum` becomes `first` plus a multiple of `second`, and may be either of them.
void add(const ExecutionSpace& space, const Field& sum, const Field& first, double factor,
         const Field& second) {
  Kokkos::parallel_for(
      "miniapp::dft::add", RangePolicy(space, 0, sum.size()),
      KOKKOS_LAMBDA(std::int64_t i) { sum(i) = first(i) + factor * second(i); });
}

}  // namespace

struct Scf::State {
  State(Context given_context, Model given_model, Variant variant, Measure given_measure,
        int band_group_ranks)
      : context(std::move(given_context)),
        model(std::move(given_model)),
        measure(std::move(given_measure)),
        basis(model.basis == BasisKind::orbitals
                  ? make_orbital_basis(context, model, variant, measure)
                  : make_plane_wave_basis(context, model, variant, measure, band_group_ranks)),
        slab(basis->slab()),
        potential(slab, model),
        mixer(context, slab.points()) {}

  Field field(const std::string& name) const {
    return zeros<double*>(context.space, "miniapp::dft::" + name, slab.points());
  }
  double mean_density() const { return model.electrons() / volume(model.structure.cell); }

  void place_atoms() {
    measure("ions", [&] { potential.place_atoms(); });
    basis->place_atoms();
  }

  void add_free_atoms() {
    potential.atomic_density(rho_out);
    add(context.space, rho_in, rho_in, 1, rho_out);
    normalise(slab, rho_in, mean_density());
  }

  /// `solve` finds the bands in a potential, and fills them. The energy is that of the bands alone.
  GroundState solve(const Field& in_potential, const Effort& effort) const {
    const auto [values, error] = basis->solve(in_potential, effort);
    const Occupations filled(model, values);
    return {filled.band_energy + filled.entropy_term, values, filled, error};
  }

  /// Without its long waves damped, the charge in a large metallic cell would slosh from end to end.
  void mix() const {
    const Field& change = rho_out;
    mixer.mix(rho_in, change);
    if (model.smearing == 0) return;
    potential.keep_screened_part(change);
    add(context.space, rho_in, rho_in, -1, change);
  }

  void iterate(const Effort& effort) {
    if (!std::exchange(starting, false)) measure("mixing", [&] { mix(); });
    double besides_bands = 0;
    measure("potential", [&] { besides_bands = potential.build(rho_in, v); });
    state = solve(v, effort);
    state.energy += besides_bands;
    basis->density(state.occupations.electrons, rho_out);
    measure("mixing", [&] {
      state.lost_electrons = 1 - normalise(slab, rho_out, mean_density()) / mean_density();
      std::vector change{mixer.add(rho_in, rho_out) / slab.all_points() / mean_density()};
      broadcast(context, change);  // All ranks then stop together.
      state.residual = std::max(change.front(), state.residual);
    });
  }

  Context context;
  Model model;
  Measure measure;
  std::unique_ptr<Basis> basis;
  Slab slab;
  Potential potential;
  Mixer mixer;
  Field rho_in = field("input_density"), rho_out = field("output_density"), v = field("potential");
  std::optional<Field> last_bonding;
  GroundState state;
  bool starting = true;
};

Scf::Scf(const Context& context, const Model& model, Variant variant, const Measure& measure,
         int band_group_ranks) {
  measure("set_up", [&] {
    m_state = std::make_shared<State>(context, model, variant, measure, band_group_ranks);
    m_state->place_atoms();
    m_state->add_free_atoms();
  });
}

Variant Scf::variant() const { return m_state->basis->variant(); }
std::int64_t Scf::cache_bytes() const { return m_state->basis->cache_bytes(); }

void Scf::restart() {
  m_state->mixer.forget();
  m_state->starting = true;
}

const GroundState& Scf::iterate(const Effort& effort) {
  m_state->iterate(effort);
  return m_state->state;
}

BandEnergy Scf::band_energy() {
  State& s = *m_state;
  BandEnergy energy{s.state.occupations.band_energy, 0, 0};
  s.measure("band_energy", [&] {
    energy.bare = s.basis->bare_energy();
    energy.in_potential =
        (1 - s.state.lost_electrons) * integral(s.slab, s.model.structure.cell, s.rho_out, s.v);
  });
  return energy;
}

Derivatives Scf::derivatives() {
  State& s = *m_state;
  Derivatives derivatives{std::vector<Vector3>(s.model.structure.atoms.size())};
  s.measure("ions", [&] { s.potential.add_derivatives(s.rho_out, derivatives); });
  s.measure("other_derivatives", [&] { s.basis->add_derivatives(s.v, s.rho_out, derivatives); });
  Transport* const ranks = s.context.communicator.transport.get();
  add_up_ranks(ranks, {derivatives.by_position.front().data(), 3 * derivatives.by_position.size()});
  add_up_ranks(ranks, derivatives.by_strain);
  return derivatives;
}

void Scf::move_atoms(const std::vector<Vector3>& positions) {
  State& s = *m_state;
  const bool first = !s.last_bonding;
  if (first) s.last_bonding = s.field("last_bonding");
  s.measure("extrapolation", [&] {
    s.potential.atomic_density(s.rho_out);
    extrapolate_bonding(s.context.space, s.rho_in, s.rho_out, *s.last_bonding, first);
  });
  for (std::size_t i = 0; i < positions.size(); ++i) s.model.structure.atoms[i].position = positions[i];
  s.place_atoms();
  s.measure("extrapolation", [&] { s.add_free_atoms(); });
}

const Structure& Scf::structure() const { return m_state->model.structure; }

std::vector<double> Scf::frozen_energies(const std::vector<Structure>& nearby) {
  State& s = *m_state;
  const ExecutionSpace& space = s.context.space;
  const Structure start = s.model.structure;
  const Potential::Tangent tangent = s.potential.tangent_at(s.rho_in);
  // As in ABACUS, the ions and a dilation act on the density once its lost electrons have been made good.
  const double lost = s.state.lost_electrons, gain = 1 / (1 - lost);
  const double lost_energy = lost * integral(s.slab, start.cell, s.rho_out, s.v);
  const Field ions_at_start = s.field("ions_at_start"), scratch = s.field("scratch");
  s.potential.ionic(ions_at_start);

  std::vector<double> energies;
  energies.reserve(nearby.size());
  for (const Structure& structure : nearby) {
    s.model.structure = structure;
    s.place_atoms();
    const double dilation = volume(structure.cell) / volume(start.cell);
    add(space, scratch, s.rho_in, 1 / dilation - 1, s.rho_in);
    double energy = s.potential.energy_along(tangent, scratch) + dilation * lost_energy;
    s.potential.ionic(scratch);
    add(space, scratch, scratch, -1, ions_at_start);
    // The bands follow a displaced ion's potential. A strain changes it across the whole cell, by more than a
    // metal's bands would follow linearly, so that change acts on the frozen density instead.
    const bool strained = structure.cell != start.cell;
    if (strained) energy += integral(s.slab, start.cell, s.rho_out, scratch);
    add(space, scratch, s.v, strained ? 0 : gain, scratch);
    energies.push_back(energy + s.solve(scratch, {}).energy);
  }
  s.model.structure = start;
  s.place_atoms();
  return energies;
}

}  // namespace miniapp::dft
