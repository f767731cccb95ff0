// The tuned variants take many bands at a time, never wait, and transform no line that holds only zeros.

#include "backends/fft.hpp"
#include "kernels/local_hamiltonian/native.hpp"
#include "kernels/local_hamiltonian/portable/fused_sticks.hpp"
#include "kernels/local_hamiltonian/portable/lanes.hpp"
#include "kernels/local_hamiltonian/portable/planes.hpp"
#include "kernels/local_hamiltonian/portable/stick_exchange.hpp"

namespace miniapp::local {

namespace {

/// The result is an even number of slots, so that spinors fit. It cuts the bands into nearly equal batches.
template <class Real>
int batch_slots(const Context& context, const PlaneWaves& waves, int bands) {
  constexpr std::int64_t mebibyte = 1 << 20;
  const std::int64_t budget =
      std::int64_t{context.launch->get("local_hamiltonian.batch_mib", 2048, 1, 1 << 14)} * mebibyte;
  const std::int64_t fitting = budget * context.communicator.size /
                               (point_count(waves.grid()) * std::int64_t{sizeof(Kokkos::complex<Real>)});
  const int limit = context.launch->get("local_hamiltonian.batch_slots", on_host ? 4 : 64, 2, 256, 2);
  const auto most_pairs = static_cast<int>(std::clamp<std::int64_t>(fitting, 2, limit)) / 2;
  // A pair of slots holds four real bands, or two complex ones.
  const int pairs = divide_up(bands, waves.real() ? 4 : 2);
  return 2 * divide_up(pairs, divide_up(pairs, most_pairs));
}

template <class Real>
void pack(const ExecutionSpace& space, const Sticks<Real>& sticks, const Packing<Real>& packing) {
  for_each_in_rows(
      "miniapp::local_hamiltonian::pack", space, sticks.planes(), sticks.count,
      KOKKOS_LAMBDA(std::int64_t row, int stick) {
        const auto p = static_cast<int>(row);
        sticks.plane(p)[stick] = packing(sticks, sticks.source(p / sticks.slots, stick), p % sticks.slots);
      });
}

template <class Real>
void unpack(const ExecutionSpace& space, const Sticks<Real>& sticks, int slots,
            const Unpacking<Real>& unpacking) {
  const auto waves = static_cast<int>(unpacking.bands.waves());
  constexpr int piece_length = 1024;
  const int pieces = divide_up(waves, piece_length);
  for_each_in_rows(
      "miniapp::local_hamiltonian::unpack", space, slots * pieces, piece_length,
      KOKKOS_LAMBDA(std::int64_t row, int i) {
        const int g = static_cast<int>(row) % pieces * piece_length + i;
        const int slot = static_cast<int>(row) / pieces;
        const auto at = [&](std::array<int, 2> place) {
          return sticks.plane(place[0] * sticks.slots + slot)[place[1]];
        };
        if (g < waves) unpacking(sticks, slot, g, at);
      });
}

template <class Real>
class BatchedEngine final : public Engine<Real> {
  using Complex = Kokkos::complex<Real>;

 public:
  BatchedEngine(const Context& context, const PlaneWaves& waves, int bands, [[maybe_unused]] Variant variant)
      : m_space(context.space) {
    const StickMap map(waves);
    const int slots = batch_slots<Real>(context, waves, bands);
    const std::int64_t lines = std::int64_t{slots} * map.own_sticks;
    m_rows = upload(m_space, "miniapp::local_hamiltonian::rows", map.rows);
    m_sources = upload(m_space, "miniapp::local_hamiltonian::sources", map.sources);
    m_places = upload(m_space, "miniapp::local_hamiltonian::places", map.places);
    m_mirrored_places = upload(m_space, "miniapp::local_hamiltonian::mirrored_places", map.mirrored_places);
    m_data = allocate<Complex*>(m_space, "miniapp::local_hamiltonian::sticks", waves.grid()[0] * lines);
    m_zero = zeros<Complex*>(m_space, "miniapp::local_hamiltonian::zero", 1);
    m_sticks = {waves.grid(),    map.extent,       slots,           map.own_sticks,
                map.used_sticks, nullptr,          waves.real(),    map.origin,
                m_rows.data(),   m_sources.data(), m_places.data(), m_mirrored_places.data(),
                m_zero.data()};

    const bool fuse = context.launch->get("local_hamiltonian.fuse", 1, 0, 1) == 1;
    if constexpr (on_host) {
      if (fuse)
        m_lanes = LaneConvolution<Real>::make(context, map, m_sticks,
                                              waves.real() ? divide_up(bands, 2) : bands, m_data);
    } else {
      if (const auto radices = radices_of(waves.grid()[0]); fuse && radices)
        m_fused.emplace(context, *radices);
    }
    if (!m_fused) m_library.emplace(m_space, backend::FftLayout{{waves.grid()[0]}, lines, lines, 1}, m_data);
    m_sticks.data = m_data.data();

    std::vector<std::int64_t> first_rows = first_of_shares(context.communicator, waves.grid()[0]);
    for (std::int64_t& first : first_rows) first *= slots;
    m_exchange.emplace(context, map, first_rows, 1, m_data);
    Sticks<Real> slab = m_sticks;
    slab.grid[0] = static_cast<int>(context.communicator.share(waves.grid()[0]).size());
    slab.count = map.sticks;
    slab.data = m_exchange->planes().data();
    if constexpr (!on_host) {
      if (fuse) m_planes = make_fused_planes(context, slab);
    }
    if (!m_planes) m_planes = make_library_planes(m_space, slab);
    if constexpr (MINIAPP_HAS_NATIVE) {
      if (fuse && nearest_variant(variant, true) == Variant::native)
        m_native = make_native_planes(context, slab);
    }
  }

  Variant variant() const override { return m_native ? Variant::native : Variant::portable; }

  void convolve(Values<Real> field, Term<Real> term, Bands<Real> bands) override {
    if constexpr (on_host) {
      if (m_lanes) return (*m_lanes)(field, term, bands);
    }
    if (m_native) {
      m_native->set_field(field);
      return through_grid(term, bands, [&](int slots) { m_native->convolve(slots); });
    }
    through_grid(term, bands, [&](int slots) { m_planes->convolve(field, slots); });
  }

  void spinors(SpinFields<Real> fields, Values<Real> kinetic, Bands<Real> bands) override {
    through_grid({.kinetic = kinetic}, bands, [&](int slots) { m_planes->mix_spinors(fields, slots); });
  }

  void interstitial(InterstitialFields<Real> fields, Bands<Real> bands, BandRows<Real> overlap) override {
    convolve(fields.step, {}, bands.into(overlap));
    convolve(fields.step_times_v, {}, bands);
    for (Values<Real> momentum : fields.momenta) convolve(fields.inverse_mass, {.momentum = momentum}, bands);
  }

  void add_density(Values<Real> occupations, Real scale, Bands<Real> bands, Unmanaged<Real*> rho) override {
    // Two real bands in a slot have |a + i b|^2 = a^2 + b^2, so each takes the root of its weight along.
    for (int first = 0; first < bands.count(); first += batch_bands()) {
      const auto batch = bands.part(first, batch_bands());
      to_planes({.bands = batch, .weights = Values<Real>(occupations.data() + first, batch.count())});
      m_planes->add_squares(scale, slots_of(batch), rho);
    }
  }

 private:
  int batch_bands() const { return m_sticks.real ? 2 * m_sticks.slots : m_sticks.slots; }
  int slots_of(Bands<Real> batch) const {
    return m_sticks.real ? divide_up(batch.count(), 2) : batch.count();
  }

  void to_planes(const Packing<Real>& packing) const {
    if constexpr (!on_host) {
      if (m_fused) m_fused->from_bands(m_sticks, slots_of(packing.bands), packing);
    }
    if (m_library) {
      pack(m_space, m_sticks, packing);
      m_library->backward(m_data);
    }
    m_exchange->to_planes();
  }

  void from_planes(const Unpacking<Real>& unpacking) const {
    m_exchange->to_sticks();
    if constexpr (!on_host) {
      if (m_fused) return m_fused->to_bands(m_sticks, slots_of(unpacking.bands), unpacking);
    }
    m_library->forward(m_data);
    unpack(m_space, m_sticks, slots_of(unpacking.bands), unpacking);
  }

  template <class OnPlanes>
  void through_grid(Term<Real> term, Bands<Real> bands, const OnPlanes& on_planes) const {
    for (int first = 0; first < bands.count(); first += batch_bands()) {
      const auto batch = bands.part(first, batch_bands());
      to_planes({.bands = batch, .factors = term.momentum});
      on_planes(slots_of(batch));
      from_planes({batch, term, m_sticks.grid});
    }
  }

  ExecutionSpace m_space;
  View<StickRow*> m_rows;
  View<int*> m_sources;
  View<std::array<int, 2>*> m_places, m_mirrored_places;
  View<Complex*> m_data, m_zero;
  Sticks<Real> m_sticks{};
  /// The sticks' transform is `m_fused` if there is one, and otherwise `m_library`.
  std::optional<FusedSticks<Real>> m_fused;
  std::optional<backend::Fft<Real>> m_library;
  std::optional<StickExchange<Real>> m_exchange;
  std::unique_ptr<Planes<Real>> m_planes;
  std::unique_ptr<NativePlanes<Real>> m_native;
  std::optional<LaneConvolution<Real>> m_lanes;
};

}  // namespace

template <class Real>
std::unique_ptr<Engine<Real>> make_batched_engine(const Context& context, const PlaneWaves& waves, int bands,
                                                  Variant variant) {
  return std::make_unique<BatchedEngine<Real>>(context, waves, bands, variant);
}

template std::unique_ptr<Engine<float>> make_batched_engine(const Context&, const PlaneWaves&, int, Variant);
template std::unique_ptr<Engine<double>> make_batched_engine(const Context&, const PlaneWaves&, int, Variant);

}  // namespace miniapp::local
