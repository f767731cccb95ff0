#pragma once

// On a GPU, a team takes a few lines through every stage of their transforms in scratch memory.

#include "backends/launch_bounds.hpp"
#include "backends/scratch_pointer.hpp"
#include "kernels/local_hamiltonian/portable/line_transform.hpp"

namespace miniapp::local {

/// Neighbouring threads must have neighbouring numbers in device memory.
enum class Neighbours { in_next_line, in_same_line };

template <class Real>
class LineTeams {
  static constexpr int most_threads = 256, teams_per_multiprocessor = 2;

 public:
  using Complex = Kokkos::complex<Real>;

  /// A team has the lines that are wanted, or a half or a quarter and so on if scratch memory needs that.
  /// Each point may take a further real there.
  LineTeams(const LineTransform<Real>& transform, int wanted_lines, Neighbours neighbours,
            bool real_per_point = false)
      : fft(transform),
        lines(wanted_lines),
        m_same_line(neighbours == Neighbours::in_same_line),
        m_real_per_point(real_per_point),
        // Odd pitches spread neighbouring threads over the banks.
        m_run_pitch(fft.run_length() | (m_same_line ? 1 : 0)),
        m_line_pitch(fft.outer * m_run_pitch | 1) {
    constexpr std::size_t most_scratch = 40'000;  // Kokkos offers this much on every GPU.
    while (scratch() > most_scratch) lines /= 2;
    // Few threads should idle in any stage, and small teams overlap one another's barriers.
    const int transforms = fft.middle * fft.outer;
    const int threads = fft.middle > 1 ? most_threads / 2 : most_threads;
    parts = divide_up(transforms, divide_up(transforms, threads / lines));
    if (fft.middle == 1 && 2 * fft.outer >= 3 * fft.inner)
      parts = std::min(parts, std::max(fft.inner, divide_up(fft.outer, 2)));
    m_by_neighbours = Divisor(m_same_line ? parts : lines);
  }

  LineTransform<Real> fft;
  int lines;
  int parts = 0;  ///< This many threads share a line.

  auto policy(const ExecutionSpace& space, std::int64_t teams) const {
    using Policy = backend::BoundedTeams<most_threads, teams_per_multiprocessor>;
    return Policy(space, static_cast<int>(teams), lines * parts)
        .set_scratch_size(0, Kokkos::PerTeam(scratch()));
  }

  /// A thread works on one line. Unless it is `active`, it only keeps the barriers.
  class Thread {
   public:
    KOKKOS_FORCEINLINE_FUNCTION Thread(const LineTeams& teams, const Team& team)
        : m_teams(teams),
          m_team(team),
          m_scratch(
              backend::known_as_scratch(take_scratch<Complex>(team, teams.lines * teams.m_line_pitch))) {
      std::uint32_t slow = team.team_rank();
      const int fast = teams.m_by_neighbours.divide(slow);
      line = teams.m_same_line ? static_cast<int>(slow) : fast;
      part = teams.m_same_line ? fast : static_cast<int>(slow);
    }

    int line, part;
    bool active = true;

    /// The result is where a line's runs start. For neighbours in the next line, they lie end to end.
    KOKKOS_FORCEINLINE_FUNCTION Complex* start_of(int any_line) const {
      return m_scratch + any_line * m_teams.m_line_pitch;
    }
    /// A thread may take the line's further reals once.
    KOKKOS_FORCEINLINE_FUNCTION Real* take_reals() const {
      return take_scratch<Real>(m_team, m_teams.lines * m_teams.m_line_pitch) + line * m_teams.m_line_pitch;
    }

    KOKKOS_FORCEINLINE_FUNCTION auto for_each() const {
      return [this](int count, const auto& body) {
        MINIAPP_NO_UNROLL
        for (int n = active ? part : count; n < count; n += m_teams.parts) body(n);
      };
    }
    KOKKOS_FORCEINLINE_FUNCTION auto at() const {
      return [start = start_of(line), pitch = m_teams.m_run_pitch](int run, int offset) -> Complex& {
        return start[run * pitch + offset];
      };
    }

    /// The line goes backward from its coefficients, as far as the inner stage.
    template <class Read>
    KOKKOS_FORCEINLINE_FUNCTION void up_to_inner(const Read& read) const {
      spread(m_teams.fft, for_each(), read, at());
      middle<+1>();
    }
    /// It goes forward from the inner stage to its coefficients.
    template <class Write>
    KOKKOS_FORCEINLINE_FUNCTION void on_from_inner(const Write& write) const {
      middle<-1>();
      collect(m_teams.fft, for_each(), at(), write);
    }

   private:
    template <int Sign>
    KOKKOS_FORCEINLINE_FUNCTION void middle() const {
      m_team.team_barrier();
      if (m_teams.fft.middle == 1) return;
      middle_stage<Sign>(m_teams.fft, for_each(), at());
      m_team.team_barrier();
    }

    const LineTeams m_teams;
    const Team& m_team;
    Complex* m_scratch;
  };

 private:
  std::size_t scratch() const {
    return scratch_bytes<Complex>(lines * m_line_pitch) +
           (m_real_per_point ? scratch_bytes<Real>(lines * m_line_pitch) : 0);
  }

  bool m_same_line, m_real_per_point;
  int m_run_pitch, m_line_pitch;
  Divisor m_by_neighbours{1};
};

/// The result is a power of two, of at least 2.
template <class Real>
int look_up_lines(const Context& context) {
  constexpr int usual_bytes = 128, most = 32;
  const int lines = context.launch->get("local_hamiltonian.team_lines",
                                        usual_bytes / sizeof(Kokkos::complex<Real>), 2, most, 2);
  require(Kokkos::has_single_bit(static_cast<unsigned>(lines)),
          "launch parameter local_hamiltonian.team_lines is ", lines, ", but must be a power of two");
  return lines;
}

}  // namespace miniapp::local
