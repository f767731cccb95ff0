#pragma once

// A team of the portable variant multiplies on a GPU in this way. Each thread keeps 8 x 8 elements in
// registers, as fewer would leave it waiting for scratch memory. The next operands travel from device memory
// to registers while those in scratch are multiplied.

#include "backends/launch_bounds.hpp"
#include "kernels/grid_integration/portable/device_steps.hpp"

namespace miniapp::grid {

constexpr int team_rows = 64;
/// Operands are staged this many steps of the sum at a time.
constexpr int team_depth = 8;
/// A team leaves out rows in groups of this many.
constexpr int row_group = 16;
constexpr int row_groups = team_rows / row_group;

/// The product has `team_rows` rows, and as many columns as the team has threads.
template <class Real, int Columns>
class TeamProduct {
  static constexpr int threads_down = row_group / 2;
  // Padding keeps a transposing store clear of bank conflicts.
  static constexpr int left_pitch = team_rows / 2 + 1, right_pitch = Columns / 2 + 1;
  static constexpr int stage_size = team_depth * (left_pitch + right_pitch);
  static constexpr int threads_per_multiprocessor = sizeof(Real) == sizeof(double) ? 256 : 384;

 public:
  static constexpr int side = 2 * row_groups;  ///< A thread has this many rows, and as many columns.
  using Policy = backend::BoundedTeams<Columns, threads_per_multiprocessor / Columns>;

  static Policy policy(const ExecutionSpace& space, std::int64_t teams, std::size_t other_scratch) {
    return Policy(space, static_cast<int>(teams), Columns)
        .set_scratch_size(0, Kokkos::PerTeam(scratch_bytes<Two<Real>>(2 * stage_size) + other_scratch));
  }

  // Of four neighbouring threads, two share their rows and two their columns, which doubles what one read of
  // scratch memory delivers.
  KOKKOS_FORCEINLINE_FUNCTION explicit TeamProduct(const Team& team)
      : down(team.team_rank() % 2 + team.team_rank() / 4 % (threads_down / 2) * 2),
        along(team.team_rank() / 2 % 2 + team.team_rank() / (2 * threads_down) * 2),
        m_team(team),
        m_stages(take_scratch<Two<Real>>(team, 2 * stage_size)) {}

  /// Element (row(r), column(c)) is sum[r][c].
  Real sum[side][side];
  int down, along;  ///< The thread has this place in the team.

  KOKKOS_FORCEINLINE_FUNCTION int row(int r) const { return r / 2 * row_group + 2 * down + r % 2; }
  KOKKOS_FORCEINLINE_FUNCTION int column(int c) const {
    return c / 2 * (Columns / row_groups) + 2 * along + c % 2;
  }

  KOKKOS_FORCEINLINE_FUNCTION void clear() {
    MINIAPP_UNROLL
    for (int n = 0; n < side * side; ++n) sum[n / side][n % side] = 0;
  }

  /// A stage holds left(k, row) and right(k, column), two to an entry.
  struct Stage {
    Two<Real>* start;
    KOKKOS_FORCEINLINE_FUNCTION Two<Real>* left(int k) const { return start + k * left_pitch; }
    KOKKOS_FORCEINLINE_FUNCTION Two<Real>* right(int k) const { return left(team_depth) + k * right_pitch; }
  };

  /// For each step, fetch(step) loads operands to registers, put(step, stage) stores them, and
  /// use(step, stage) multiplies them.
  template <class Fetch, class Put, class Use>
  KOKKOS_FORCEINLINE_FUNCTION void run(int first, int end, const Fetch& fetch, const Put& put,
                                       const Use& use) {
    for (int step = first - 1; step < end; ++step) {
      if (step + 1 < end) fetch(step + 1);
      if (step >= first) use(step, Stage{m_stages + (step & 1) * stage_size});
      if (step + 1 < end) put(step + 1, Stage{m_stages + (~step & 1) * stage_size});
      m_team.team_barrier();
    }
  }

  /// The sums gain a stage's product, from a group of rows on. With `Upper`, they need not do so below the
  /// diagonal.
  template <bool Upper>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Stage& stage, int first_group) {
    static_for<row_groups>([&](auto group) {
      if (first_group == decltype(group)::value)
        this->template add_from<Upper, decltype(group)::value>(stage);
    });
  }

 private:
  template <bool Upper, int FirstGroup>
  KOKKOS_FORCEINLINE_FUNCTION void add_from(const Stage& stage) {
    MINIAPP_UNROLL
    for (int k = 0; k < team_depth; ++k) {
      Two<Real> lefts[row_groups], rights[row_groups];
      MINIAPP_UNROLL
      for (int n = 0; n < row_groups; ++n) {
        lefts[n] = stage.left(k)[row(2 * n) / 2];
        rights[n] = stage.right(k)[column(2 * n) / 2];
      }
      MINIAPP_UNROLL
      for (int n = 2 * FirstGroup * side; n < side * side; ++n) {
        const int r = n / side, c = n % side;
        if (!Upper || r / 2 <= c / 2) sum[r][c] += lefts[r / 2].value[r % 2] * rights[c / 2].value[c % 2];
      }
    }
  }

  const Team& m_team;
  Two<Real>* m_stages;
};

}  // namespace miniapp::grid
