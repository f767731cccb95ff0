#pragma once

// Tinker9's reduction is two launches of one kernel. Each of 128 threads folds a strided slice into its own
// cell of shared memory, and a halving tree folds the cells.

#include "kernels/reduction/detail/job.hpp"

namespace miniapp::reduction {

constexpr int parent_threads = 128;

template <class Op, class T, class Out>
void parent_pass(const ExecutionSpace& space, const Table<T>& table, int team_count, Out out) {
  using Total = typename Op::Total;
  const int columns = table.columns;
  const auto policy =
      teams(space, team_count, parent_threads)
          .set_scratch_size(0, Kokkos::PerTeam(scratch_bytes<Total>(columns * parent_threads)));
  Kokkos::parallel_for(
      "miniapp::reduction::parent", policy, KOKKOS_LAMBDA(const Team& team) {
        Total* cells = take_scratch<Total>(team, columns * parent_threads);
        const auto for_each_cell = [&](int threads, const auto& body) {
          for (int c = 0; c < columns; ++c) {
            Kokkos::parallel_for(Kokkos::TeamThreadRange(team, threads),
                                 [&](int t) { body(cells[c * parent_threads + t], t, c); });
          }
        };

        for_each_cell(parent_threads, [](Total& cell, int, int) { cell = {}; });
        for (std::int64_t first = std::int64_t{team.league_rank()} * parent_threads; first < table.rows;
             first += std::int64_t{team_count} * parent_threads) {
          const auto rows = static_cast<int>(Kokkos::min<std::int64_t>(parent_threads, table.rows - first));
          for_each_cell(rows, [&](Total& cell, int t, int c) {
            cell = Op::join(cell, Op::lift(table.values[(first + t) * table.width + c]));
          });
        }
        for (int half = parent_threads / 2; half > 0; half /= 2) {
          team.team_barrier();
          for_each_cell(half, [&](Total& cell, int t, int c) {
            cell = Op::join(cell, cells[c * parent_threads + t + half]);
          });
        }
        for_each_cell(1, [&](Total& cell, int, int c) { out[team.league_rank() * columns + c] = cell; });
      });
}

template <class Op, class T>
void reduce_parent(const Workspace& work, const Table<T>& table, Result<Op> result) {
  // The parent adds floats in single precision.
  using Native = std::conditional_t<std::is_same_v<T, float>, Add<float>, Op>;
  using Total = typename Native::Total;
  const int team_count =
      std::min(work.teams_for(table.rows, parent_threads), divide_up(work.most_teams, table.columns));
  const auto partials = work.partials_as<Total>();
  parent_pass<Native>(work.space, table, team_count, partials);
  parent_pass<Native>(work.space, Table<Total>{partials, team_count, table.columns, table.columns}, 1,
                      result);
}

}  // namespace miniapp::reduction
