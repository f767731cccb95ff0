// A team takes a few neighbouring lines through both stages in scratch memory. Neighbouring threads have
// neighbouring lines, so every access is contiguous.

#include "kernels/local_hamiltonian/portable/line_transform.hpp"

namespace miniapp::local {

namespace {

template <class Real>
struct LineTeam {
  using Complex = Kokkos::complex<Real>;
  static constexpr int most_threads = 256;
  static constexpr int teams_per_multiprocessor = 2;
  using Policy =
      Kokkos::TeamPolicy<ExecutionSpace, Kokkos::LaunchBounds<most_threads, teams_per_multiprocessor>>;

  /// A team takes as many lines as scratch memory holds at the greatest length. They span this many
  /// contiguous bytes.
  static constexpr int contiguous_bytes = 128;
  static constexpr int lines = contiguous_bytes / sizeof(Complex);

  static Policy policy(const ExecutionSpace& space, const TwoStage<Real>& fft, std::int64_t line_count) {
    return Policy(space, static_cast<int>(divide_up(line_count, lines)), lines * fft.outer)
        .set_scratch_size(0, Kokkos::PerTeam(scratch_bytes<Complex>(lines * fft.length())));
  }

  KOKKOS_FUNCTION LineTeam(const Team& member, const TwoStage<Real>& fft, std::int64_t line_count)
      : scratch(take_scratch<Complex>(member, lines * fft.length()) + member.team_rank() % lines),
        line(std::int64_t{member.league_rank()} * lines + member.team_rank() % lines),
        part(line < line_count ? member.team_rank() / lines : fft.outer) {}

  /// Each thread has one line, so the stages' line argument goes unused.
  KOKKOS_FORCEINLINE_FUNCTION auto for_each() const {
    return [this](int count, const auto& body) {
      if (part < count) body(0, part);
    };
  }
  KOKKOS_FORCEINLINE_FUNCTION auto at() const {
    return [this](int /*line*/, int position) -> Complex& { return scratch[position * lines]; };
  }

  Complex* scratch;
  std::int64_t line;
  int part;
};

}  // namespace

template <class Real>
void pack_and_transform(const ExecutionSpace& space, const TwoStage<Real>& fft, const Sticks<Real>& sticks,
                        const Packing<Real>& packing) {
  const std::int64_t lines = std::int64_t{sticks.slots} * sticks.count;
  Kokkos::parallel_for(
      "miniapp::local_hamiltonian::pack_and_transform", LineTeam<Real>::policy(space, fft, lines),
      KOKKOS_LAMBDA(const Team& member) {
        const LineTeam<Real> team(member, fft, lines);
        const auto slot = static_cast<int>(team.line / sticks.count);
        const auto stick = static_cast<int>(team.line % sticks.count);
        // Packing is long to inline into every radix, so it goes through scratch memory.
        constexpr int in_flight = 3;
        for (int first = team.part; first < sticks.extent[0]; first += in_flight * fft.outer) {
          int sources[in_flight];
          Kokkos::complex<Real> values[in_flight];
          for (int n = 0; n < in_flight; ++n) sources[n] = sticks.source(first + n * fft.outer, stick);
          for (int n = 0; n < in_flight; ++n) values[n] = packing(sticks, sources[n], slot);
          for (int n = 0; n < in_flight; ++n) {
            if (first + n * fft.outer < sticks.extent[0]) team.at()(0, first + n * fft.outer) = values[n];
          }
        }
        member.team_barrier();
        spread(
            fft, team.for_each(),
            [&](int, int i) { return i < sticks.extent[0] ? team.at()(0, i) : Real(0); }, team.at());
        member.team_barrier();
        inner_stage<+1>(
            fft, team.for_each(), [&](int, int k, int j) { return team.at()(0, k * fft.inner + j); },
            [&](int, int k, int j, const auto& value) {
              sticks.data[(k + fft.outer * j) * lines + team.line] = value;
            });
      });
}

template <class Real>
void transform_and_prune(const ExecutionSpace& space, const TwoStage<Real>& fft, const Sticks<Real>& sticks) {
  const std::int64_t lines = std::int64_t{sticks.slots} * sticks.count;
  Kokkos::parallel_for(
      "miniapp::local_hamiltonian::transform_and_prune", LineTeam<Real>::policy(space, fft, lines),
      KOKKOS_LAMBDA(const Team& member) {
        const LineTeam<Real> team(member, fft, lines);
        inner_stage<-1>(
            fft, team.for_each(),
            [&](int, int k, int j) { return sticks.data[(k + fft.outer * j) * lines + team.line]; },
            [&](int, int k, int j, const auto& value) { team.at()(0, k * fft.inner + j) = value; });
        member.team_barrier();
        collect(fft, team.for_each(), team.at(), [&](int, int i, const auto& value) {
          if (i < sticks.extent[0]) sticks.data[i * lines + team.line] = value;
        });
      });
}

template <class Real>
void convolve_lines(const ExecutionSpace& space, const TwoStage<Real>& fft, const Sticks<Real>& sticks,
                    Values<Real> field, const Unmanaged<Kokkos::complex<Real>*>& stacks) {
  const int n2 = sticks.grid[2];
  const std::int64_t lines = std::int64_t{sticks.planes()} * n2;
  Kokkos::parallel_for(
      "miniapp::local_hamiltonian::convolve_lines", LineTeam<Real>::policy(space, fft, lines),
      KOKKOS_LAMBDA(const Team& member) {
        const LineTeam<Real> team(member, fft, lines);
        Kokkos::complex<Real>* line = stacks.data() + team.line;
        const Real* factors =
            field.data() + sticks.field_row(static_cast<int>(team.line / n2), 0) + team.line % n2;
        spread(
            fft, team.for_each(),
            [&](int, int j) { return j < sticks.extent[1] ? line[j * lines] : Real(0); }, team.at());
        member.team_barrier();
        inner_convolution(fft, team.for_each(), team.at(), [&](int, int j) { return factors[j * n2]; });
        member.team_barrier();
        collect(fft, team.for_each(), team.at(), [&](int, int j, const auto& value) {
          if (j < sticks.extent[1]) line[j * lines] = value;
        });
      });
}

// NOLINTBEGIN(bugprone-macro-parentheses): Real is a type
#define MINIAPP_INSTANTIATE(Real)                                                                       \
  template void pack_and_transform(const ExecutionSpace&, const TwoStage<Real>&, const Sticks<Real>&,   \
                                   const Packing<Real>&);                                               \
  template void transform_and_prune(const ExecutionSpace&, const TwoStage<Real>&, const Sticks<Real>&); \
  template void convolve_lines(const ExecutionSpace&, const TwoStage<Real>&, const Sticks<Real>&,       \
                               Values<Real>, const Unmanaged<Kokkos::complex<Real>*>&);
// NOLINTEND(bugprone-macro-parentheses)
MINIAPP_INSTANTIATE(float)
MINIAPP_INSTANTIATE(double)

}  // namespace miniapp::local
