// The plan checks the arguments, and states each form of the Hamiltonian in the terms of an engine.

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "comm/collectives.hpp"
#include "kernels/local_hamiltonian/detail/engine.hpp"
#include "kernels/local_hamiltonian/detail/subspace.hpp"
#include "miniapp/local_hamiltonian.hpp"

namespace miniapp {

using namespace local;
using Kokkos::Profiling::ScopedRegion;

namespace {

/// Each plane wave has three components of G + k, and then its kinetic energy.
constexpr std::size_t table_count = 4;

template <class Real>
void add_fields(const ExecutionSpace& space, Values<Real> a, Real factor, Values<Real> b,
                const View<Real*>& sum) {
  Kokkos::parallel_for(
      "miniapp::local_hamiltonian::spin_potential", RangePolicy(space, 0, sum.size()),
      KOKKOS_LAMBDA(std::int64_t i) { sum(i) = a[i] + factor * b[i]; });
}

}  // namespace

template <class Real>
struct LocalHamiltonian<Real>::State {
  State(const Context& given_context, std::optional<BandGroups> given_groups, const PlaneWaves& given_waves,
        int bands, Variant variant)
      : context(given_groups ? among({}, given_context) : given_context),
        groups(std::move(given_groups)),
        waves(given_waves) {
    const ScopedRegion region("miniapp::local_hamiltonian::set_up");
    const Context members = among(groups ? groups->within : Communicator(), context);
    const Communicator& ranks = members.communicator;
    require(waves.share().rank == ranks.rank && waves.share().ranks == ranks.size,
            "the waves are not this rank's share among the members of its band group");
    const std::size_t count = waves.size();
    std::vector<Real> values(table_count * count);
    for (std::size_t g = 0; g < count; ++g) {
      const Vector3 q = waves.wave_vector(waves.miller()[g]);
      for (std::size_t a = 0; a < table_count; ++a)
        values[a * count + g] = static_cast<Real>(a < 3 ? q[a] : dot(q, q) / 2);
    }
    tables = upload(context.space, "miniapp::local_hamiltonian::tables", values);
    const auto owned = static_cast<int>(divide_up(std::max(bands, 1), context.communicator.size));
    engine = variant == Variant::parent ? make_parent_engine<Real>(members, waves)
                                        : make_batched_engine<Real>(members, waves, owned, variant);
    const auto [n0, n1, n2] = waves.grid();
    spin_potential = allocate<Real*>(context.space, "miniapp::local_hamiltonian::spin_potential",
                                     ranks.share(n0).size() * n1 * n2);
  }

  Context context;  ///< Its ranks share the rows of every array, so with groups it has no others.
  std::optional<BandGroups> groups;
  PlaneWaves waves;
  std::unique_ptr<Engine<Real>> engine;
  View<Real*> tables;  ///< [table][plane wave]
  View<Real*> spin_potential;

  Values<Real> momentum(int axis) const {
    return Values<Real>(tables.data() + std::int64_t{axis} * waves.size(), waves.size());
  }
  Values<Real> kinetic() const { return momentum(3); }

  Values<Real> checked(const Field& field) const {
    require(field.size() == spin_potential.size(), "a field has ", field.size(), " values for ",
            spin_potential.size(), " grid points");
    return field;
  }

  /// The result is this rank's rows, in whole runs of `run`.
  template <class Rows>
  Rows own_rows(const Rows& rows, int run) const {
    const Range share = context.communicator.share(rows.extent_int(0) / run);
    return some_rows(rows, share.begin * run, share.size() * run);
  }

  Bands<Real> owned(const Input& in, int run = 1) const {
    require(in.extent_int(1) == waves.size(), "a band has ", in.extent(1), " coefficients for ", waves.size(),
            " plane waves");
    require(in.extent_int(0) % run == 0, "a spinor needs two rows, but there are ", in.extent(0));
    return {own_rows(in, run)};
  }

  Bands<Real> owned(const Input& in, const Output& out, int run = 1) const {
    require(in.extent(0) == out.extent(0) && in.extent(1) == out.extent(1),
            "the output's shape differs from the bands'");
    require(in.data() >= out.data() + out.size() || out.data() >= in.data() + in.size(),
            "the output overlaps the bands");
    return owned(in, run).into(own_rows(out, run));
  }
};

template <class Real>
LocalHamiltonian<Real>::LocalHamiltonian(const Context& context, const PlaneWaves& waves, int bands,
                                         Variant variant)
    : m_state(std::make_shared<State>(context, std::nullopt, waves, bands, variant)) {}

template <class Real>
LocalHamiltonian<Real>::LocalHamiltonian(const Context& context, const BandGroups& groups,
                                         const PlaneWaves& waves, int bands, Variant variant)
    : m_state(std::make_shared<State>(context, groups, waves, bands, variant)) {}

template <class Real>
Variant LocalHamiltonian<Real>::variant() const {
  return m_state->engine->variant();
}

template <class Real>
Variant LocalHamiltonian<Real>::unfused_variant() const {
  return nearest_variant(variant(), false);
}

template <class Real>
void LocalHamiltonian<Real>::apply(const Field& v, const Input& bands, const Output& out) {
  const ScopedRegion region("miniapp::local_hamiltonian::apply");
  m_state->engine->convolve(m_state->checked(v), {.kinetic = m_state->kinetic()}, m_state->owned(bands, out));
}

template <class Real>
void LocalHamiltonian<Real>::apply_potential(const Field& v, const Input& bands, const Output& out) {
  const ScopedRegion region("miniapp::local_hamiltonian::apply_potential");
  m_state->engine->convolve(m_state->checked(v), {}, m_state->owned(bands, out));
}

template <class Real>
void LocalHamiltonian<Real>::apply_collinear(const Field& v, const Field& bz, int spin, const Input& bands,
                                             const Output& out) {
  const ScopedRegion region("miniapp::local_hamiltonian::apply_collinear");
  State& state = *m_state;
  require(spin == 1 || spin == -1, "a collinear spin is +1 or -1, not ", spin);
  add_fields(state.context.space, state.checked(v), static_cast<Real>(spin), state.checked(bz),
             state.spin_potential);
  apply(state.spin_potential, bands, out);
}

template <class Real>
void LocalHamiltonian<Real>::apply_spinors(const Field& v, const std::array<Field, 3>& b,
                                           const Input& spinors, const Output& out) {
  const ScopedRegion region("miniapp::local_hamiltonian::apply_spinors");
  State& state = *m_state;
  require(!state.waves.real(), "spinors cannot be real Gamma-point bands");
  state.engine->spinors({state.checked(v), state.checked(b[0]), state.checked(b[1]), state.checked(b[2])},
                        state.kinetic(), state.owned(spinors, out, 2));
}

template <class Real>
void LocalHamiltonian<Real>::apply_interstitial(const Field& step_times_v, const Field& step,
                                                const Input& bands, const Output& hamiltonian,
                                                const Output& overlap, const Field& inverse_mass) {
  const ScopedRegion region("miniapp::local_hamiltonian::apply_interstitial");
  State& state = *m_state;
  require(!state.waves.real(), "the LAPW operators cannot act on real Gamma-point bands");
  state.engine->interstitial({state.checked(step_times_v),
                              state.checked(step),
                              state.checked(inverse_mass.size() > 0 ? inverse_mass : step),
                              {state.momentum(0), state.momentum(1), state.momentum(2)}},
                             state.owned(bands, hamiltonian), state.owned(bands, overlap).out);
}

template <class Real>
void LocalHamiltonian<Real>::density(const View<const Real*>& occupations, const Input& bands,
                                     const View<Real*>& rho) {
  const ScopedRegion region("miniapp::local_hamiltonian::density");
  State& state = *m_state;
  state.checked(rho);
  require(occupations.size() == bands.extent(0), occupations.size(), " occupations for ", bands.extent(0),
          " bands");
  Kokkos::deep_copy(state.context.space, rho, 0);
  const Range own = state.context.communicator.share(bands.extent_int(0));
  state.engine->add_density(Values<Real>(occupations.data() + own.begin, own.size()),
                            static_cast<Real>(1 / volume(state.waves.cell())), state.owned(bands), rho);
}

template <class Real>
void LocalHamiltonian<Real>::subspace_matrix(const Input& left, const Input& right, const Matrix& matrix) {
  const ScopedRegion region("miniapp::local_hamiltonian::subspace_matrix");
  State& state = *m_state;
  const std::optional<BandGroups>& groups = state.groups;
  const bool several = groups && groups->across.size > 1;
  require(left.extent(1) == right.extent(1) && (several || matrix.extent(0) == left.extent(0)) &&
              matrix.extent(1) == right.extent(0),
          "the subspace matrix needs a row for each left band and a column for each right band");
  const BandRows<Real> columns(matrix.data(), matrix.extent(1), matrix.extent(0));
  const Bands<Real> own = state.owned(right).into(state.own_rows(columns, 1));
  if (several) {
    inner_products<Real>(state.context, *groups, state.waves, {left}, own);
  } else {
    inner_products<Real>(state.context.space, state.waves, {left}, own);
  }
  if (groups) sum_over_ranks(among(groups->within, state.context), columns);
}

template class LocalHamiltonian<float>;
template class LocalHamiltonian<double>;

}  // namespace miniapp
