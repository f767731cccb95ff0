#pragma once

#include "kernels/constraints/detail/slots.hpp"
#include "kernels/constraints/detail/step.hpp"

namespace miniapp::constraints {

/// LINCS is a sequence of phases, each of which needs the whole group to have finished the one before.
struct Phase {
  enum Kind : std::uint8_t {
    start,          ///< It finds the bonds' directions and the first right-hand side.
    couple,         ///< It forms the matrix A.
    term,           ///< It adds the next term of the series.
    triangle_term,  ///< It adds a term that has only the couplings inside triangles.
    move,           ///< It adds the series' sum to the positions.
    correct,        ///< It tests how far each bond has turned, and forms the next right-hand side.
    finish,         ///< It updates the velocities and sums the virial.
  };
  Kind kind;
  std::uint8_t source = 0;      ///< It says which of the two buffers holds the last term.
  bool records_growth = false;  ///< If it is set, this term is compared with the first.
};

/// The kernel runs some phases on each block. As in GroupInRegisters, u = s r, and sums are kept without
/// their factor s.
template <class Real, bool PerAtom>
struct CoupledKernel {
  /// The working arrays are indexed by block-local slot.
  enum Array { u_x, u_y, u_z, term_a, term_b, sum, total, array_count };

  Step<Real> step;
  const Phase* phases;
  int phase_count;
  bool owns_atoms;  ///< No other team touches this block's atoms.
  /// The working arrays have this length in scratch memory. It is 0 if they are in `spill`.
  int scratch_slots;
  std::int64_t slots;  ///< All the blocks together have this many.
  Real* spill;
  Real* matrix;
  Real* growth;

  // The tables below are those of Slots.
  const Block* blocks;
  const std::array<int, 2>* pairs;
  const Real* lengths;
  const Real* reduced;
  const std::array<int, 2>* counts;
  const int* neighbours;
  const Real* mass_factors;
  const int* atoms;
  const Real* inverse_masses;  ///< The index is the place in `atoms` if PerAtom, or else the atom's number.
  const int* first_end;
  const int* ends;

  struct Work {
    Real* base;
    std::int64_t stride;
    int origin;

    KOKKOS_FORCEINLINE_FUNCTION Real& local(int array, int index) const {
      return base[array * stride + index];
    }
    KOKKOS_FORCEINLINE_FUNCTION Real& operator()(int array, int slot) const {
      return local(array, slot - origin);
    }
  };

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Block block = blocks[team.league_rank()];
    const Work work = scratch_slots > 0 ? Work{take_scratch<Real>(team, array_count * scratch_slots),
                                               scratch_slots, block.origin}
                                        : Work{spill + block.origin, slots, block.origin};
    const auto for_each_slot = [&](const auto& body) {
      Kokkos::parallel_for(Kokkos::TeamThreadRange(team, block.first_slot, block.end_slot), body);
    };
    for (int p = 0; p < phase_count; ++p) {
      const Phase phase = phases[p];
      switch (phase.kind) {
        case Phase::start: for_each_slot([&](int slot) { start(work, slot); }); break;
        case Phase::couple: for_each_slot([&](int slot) { couple(work, slot); }); break;
        case Phase::term:
        case Phase::triangle_term: for_each_slot([&](int slot) { next_term(work, slot, phase); }); break;
        case Phase::move: move(team, block, work, sum, step.moved.data(), 1); break;
        case Phase::correct: for_each_slot([&](int slot) { correct(work, slot); }); break;
        case Phase::finish:
          if (step.with_velocities()) move(team, block, work, total, step.velocities.data(), step.inverse_dt);
          if (step.with_virial()) virial(team, block, work);
      }
      team.team_barrier();
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void difference(const Real* vectors, int slot, Real (&d)[3]) const {
    const auto [i, j] = pairs[slot];
    for (int a = 0; a < 3; ++a) d[a] = vectors[3 * std::int64_t{i} + a] - vectors[3 * std::int64_t{j} + a];
  }

  KOKKOS_FORCEINLINE_FUNCTION void start(const Work& work, int slot) const {
    Real u[3];
    Real bond[3];
    difference(step.before.data(), slot, u);
    difference(step.moved.data(), slot, bond);
    step.to_minimum_image(u);
    if (!step.projecting) step.to_minimum_image(bond);
    const Real scale = reduced[slot] * inverse_sqrt(dot(u, u));
    for (int a = 0; a < 3; ++a) work(u_x + a, slot) = u[a] *= scale;
    const Real q = dot(u, bond) - (step.projecting ? 0 : reduced[slot] * lengths[slot]);
    work(term_a, slot) = work(sum, slot) = q;
    work(total, slot) = 0;
    growth[slot] = -Real(most_growth) * q * q;
  }

  KOKKOS_FORCEINLINE_FUNCTION void couple(const Work& work, int slot) const {
    const Real u[3] = {work(u_x, slot), work(u_y, slot), work(u_z, slot)};
    const int count = counts[slot][0];
    for (int n = 0; n < count; ++n) {
      const std::int64_t at = n * slots + slot;
      const int other = neighbours[at];
      const Real v[3] = {work.local(u_x, other), work.local(u_y, other), work.local(u_z, other)};
      matrix[at] = mass_factors[at] * dot(u, v);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void next_term(const Work& work, int slot, Phase phase) const {
    const int count = counts[slot][phase.kind == Phase::term ? 0 : 1];
    Real term = 0;
    for (int n = 0; n < count; ++n) {
      const std::int64_t at = n * slots + slot;
      term += matrix[at] * work.local(term_a + phase.source, neighbours[at]);
    }
    work(term_b - phase.source, slot) = term;
    work(sum, slot) += term;
    if (phase.records_growth) growth[slot] += term * term;
  }

  KOKKOS_FORCEINLINE_FUNCTION void correct(const Work& work, int slot) const {
    Real bond[3];
    difference(step.moved.data(), slot, bond);
    step.to_minimum_image(bond);
    const Real length = lengths[slot];
    const Real p_squared = 2 * length * length - dot(bond, bond);
    if (!(p_squared >= Real(least_projection_squared) * length * length)) {
      step.faults.record(LincsFault::Cause::turned, pairs[slot][0], pairs[slot][1]);
    }
    work(term_a, slot) = work(sum, slot) =
        reduced[slot] * (length - Kokkos::sqrt(Kokkos::max(p_squared, Real(0))));
  }

  /// The atoms move along their bonds by `scale` times the multipliers in the given array.
  KOKKOS_FORCEINLINE_FUNCTION void move(const Team& team, const Block& block, const Work& work,
                                        Array multipliers, Real* vectors, Real scale) const {
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, block.first_slot, block.end_slot), [&](int slot) {
      if (multipliers == sum) work(total, slot) += work(sum, slot);
      if constexpr (!PerAtom) move_ends(work, slot, scale * work(multipliers, slot), vectors);
    });
    if constexpr (PerAtom) {
      Kokkos::parallel_for(Kokkos::TeamThreadRange(team, block.first_atom, block.end_atom),
                           [&](int place) { move_atom(work, place, multipliers, scale, vectors); });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void move_ends(const Work& work, int slot, Real multiplier,
                                             Real* vectors) const {
    for (int end = 0; end < 2; ++end) {
      const std::int64_t atom = pairs[slot][end];
      const Real along = (end == 0 ? -multiplier : multiplier) * inverse_masses[atom];
      for (int a = 0; a < 3; ++a) {
        if (on_host && owns_atoms) {  // The team has only one thread.
          vectors[3 * atom + a] += along * work(u_x + a, slot);
        } else {
          Kokkos::atomic_add(&vectors[3 * atom + a], along * work(u_x + a, slot));
        }
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void move_atom(const Work& work, int place, Array multipliers, Real scale,
                                             Real* vectors) const {
    Real* vector = vectors + 3 * std::int64_t{atoms[place]};
    const Real old[3] = {vector[0], vector[1], vector[2]};
    Real shift[3] = {};
    for (int n = first_end[place]; n < first_end[place + 1]; ++n) {
      const int index = ends[n] / 2;
      const Real along = ends[n] % 2 == 0 ? -work.local(multipliers, index) : work.local(multipliers, index);
      for (int a = 0; a < 3; ++a) shift[a] += along * work.local(u_x + a, index);
    }
    const Real weight = scale * inverse_masses[place];
    for (int a = 0; a < 3; ++a) vector[a] = old[a] + weight * shift[a];
  }

  KOKKOS_FORCEINLINE_FUNCTION void virial(const Team& team, const Block& block, const Work& work) const {
    using Virial = Sums<Real, virial_components>;
    Virial sums;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, block.first_slot, block.end_slot),
        [&](int slot, Virial& partial) {
          const Real u[3] = {work(u_x, slot), work(u_y, slot), work(u_z, slot)};
          const Real factor = lengths[slot] * work(total, slot) / reduced[slot];
          const Real scaled[3] = {factor * u[0], factor * u[1], factor * u[2]};
          add_outer_product(partial.value, scaled, u);
        },
        Kokkos::Sum<Virial>(sums));
    if (team.team_rank() == 0) step.store_virial(team.league_rank(), sums);
  }
};

}  // namespace miniapp::constraints
