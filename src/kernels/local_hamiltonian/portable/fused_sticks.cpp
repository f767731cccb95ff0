#include "kernels/local_hamiltonian/portable/fused_sticks.hpp"

namespace miniapp::local {

namespace {

/// The loop calls use(i, source, load(source)) for the thread's part of a stick, with a few loads in flight.
/// Packing is too long to inline into every radix, so it goes through scratch memory in this way.
template <class Real, class Load, class Use>
KOKKOS_FORCEINLINE_FUNCTION void along_stick(const Sticks<Real>& sticks, int stick, int part, int parts,
                                             const Load& load, const Use& use) {
  constexpr int in_flight = 5;
  for (int first = part; first < sticks.extent[0]; first += in_flight * parts) {
    int sources[in_flight];
    ValueOf<Load, int> values[in_flight];
    MINIAPP_UNROLL
    for (int n = 0; n < in_flight; ++n) sources[n] = sticks.source(first + n * parts, stick);
    MINIAPP_UNROLL
    for (int n = 0; n < in_flight; ++n) values[n] = load(sources[n]);
    MINIAPP_UNROLL
    for (int n = 0; n < in_flight; ++n) {
      if (first + n * parts < sticks.extent[0]) use(first + n * parts, sources[n], values[n]);
    }
  }
}

}  // namespace

template <class Real>
void FusedSticks<Real>::from_bands(const Sticks<Real>& sticks, int slots,
                                   const Packing<Real>& packing) const {
  using Complex = Kokkos::complex<Real>;
  const LineTeams<Real> teams = m_teams;
  const int per_slot = divide_up(sticks.used, teams.lines);
  const std::int64_t stride = std::int64_t{sticks.slots} * sticks.count;
  Kokkos::parallel_for(
      "miniapp::local_hamiltonian::sticks_from_bands", teams.policy(m_space, std::int64_t{slots} * per_slot),
      KOKKOS_LAMBDA(const Team& team) {
        typename LineTeams<Real>::Thread thread(teams, team);
        const int slot = team.league_rank() / per_slot,
                  stick = team.league_rank() % per_slot * teams.lines + thread.line;
        thread.active = stick < sticks.used;
        Complex* const held = thread.start_of(thread.line);
        if (thread.active) {
          along_stick(
              sticks, stick, thread.part, teams.parts,
              [&](int source) { return packing.load(sticks, source, slot); },
              [&](int i, int source, const auto& loaded) {
                held[i] =
                    source == StickMap::outside ? Complex(0) : packing.combine(sticks, source, slot, loaded);
              });
        }
        team.team_barrier();
        thread.up_to_inner([&](int i) { return i < sticks.extent[0] ? held[i] : Complex(0); });
        Complex* const line = backend::afresh(sticks.plane(slot) + stick);
        inner_stage<+1>(teams.fft, thread.for_each(), reading(thread.at()),
                        [&](Spot spot, const Complex& value) { line[spot.point * stride] = value; });
      });
}

/// Real bands are parted with the coefficients of both G and -G, so the second half of a team's lines are
/// the sticks opposite the first. The thread that has G writes the slot's first band, and -G its second.
template <class Real>
void FusedSticks<Real>::to_bands(const Sticks<Real>& sticks, int slots,
                                 const Unpacking<Real>& unpacking) const {
  using Complex = Kokkos::complex<Real>;
  const LineTeams<Real> teams = m_teams;
  const int side = sticks.real ? teams.lines / 2 : teams.lines;
  const int per_slot = divide_up(sticks.used, teams.lines);
  const std::int64_t stride = std::int64_t{sticks.slots} * sticks.count;
  Kokkos::parallel_for(
      "miniapp::local_hamiltonian::sticks_to_bands", teams.policy(m_space, std::int64_t{slots} * per_slot),
      KOKKOS_LAMBDA(const Team& team) {
        typename LineTeams<Real>::Thread thread(teams, team);
        const int slot = team.league_rank() / per_slot;
        const int near = team.league_rank() % per_slot * side + (thread.line & (side - 1)),
                  far = sticks.used - 1 - near;
        const int stick = thread.line < side ? near : far;
        thread.active = sticks.real ? near + (thread.line < side ? 0 : 1) <= far : far >= 0;
        const Complex* const line = backend::afresh(sticks.plane(slot) + stick);
        Complex* const held = thread.start_of(thread.line);
        inner_stage<-1>(
            teams.fft, thread.for_each(), [&](Spot spot) { return line[spot.point * stride]; },
            writing(thread.at()));
        thread.on_from_inner([&](int i, const Complex& value) { held[i] = value; });
        team.team_barrier();
        if (!thread.active) return;

        const Complex* const opposite =
            thread.start_of(near == far ? thread.line : thread.line ^ side) + sticks.extent[0] - 1;
        const auto band_of = [&](int source) { return sticks.real ? 2 * slot + (source < 0 ? 1 : 0) : slot; };
        along_stick(
            sticks, stick, thread.part, teams.parts,
            [&](int source) { return unpacking.load(band_of(source), any_wave_of(source)); },
            [&](int i, int source, const auto& kinetic) {
              if (source == StickMap::outside) return;
              Complex value = held[i];
              if (sticks.real)
                value = source < 0 ? second_band(opposite[-i], value) : first_band(value, opposite[-i]);
              unpacking.put(band_of(source), wave_of(source), value, kinetic);
              if (sticks.real && source >= 0 && source == sticks.origin)
                unpacking.put(2 * slot + 1, source, second_band(held[i], held[i]));
            });
      });
}

template class FusedSticks<float>;
template class FusedSticks<double>;

}  // namespace miniapp::local
