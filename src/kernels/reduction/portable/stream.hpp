#pragma once

// The table is read as one flat stream, in steps that are a whole number of rows. Every load is then
// contiguous, and each accumulator only ever sees one column.

#include "kernels/reduction/detail/job.hpp"

namespace miniapp::reduction {

/// Each contiguous piece has a thread, with a row of accumulators that the compiler vectorises over.
template <class Op, class T>
void host_pass(const Workspace& work, const Table<T>& table, int pieces, Result<Op> out) {
  using Total = typename Op::Total;
  Kokkos::parallel_for(
      "miniapp::reduction::portable", RangePolicy(work.space, 0, pieces), KOKKOS_LAMBDA(std::int64_t piece) {
        constexpr int most_cells = 128;
        const int step = most_cells / table.width * table.width;
        const std::int64_t rows = divide_up(table.rows, pieces);
        const std::int64_t end = Kokkos::min((piece + 1) * rows, table.rows) * table.width;
        Total cells[most_cells] = {};
        for (std::int64_t first = piece * rows * table.width; first < end; first += step) {
          const T* values = table.values.data() + first;
          const auto count = static_cast<int>(Kokkos::min<std::int64_t>(step, end - first));
          for (int i = 0; i < count; ++i) cells[i] = Op::join(cells[i], Op::lift(values[i]));
        }
        fold_rows<Op>(cells, step / table.width, table.width, 0, 1, [] {});
        for (int c = 0; c < table.columns; ++c) out[piece * table.columns + c] = cells[c];
      });
}

constexpr int loads_in_flight = 8;

/// Each thread has an accumulator, and issues several independent loads before it uses the first.
template <class Op, class T>
void device_pass(const Workspace& work, const Table<T>& table, int team_count, Result<Op> out) {
  using Total = typename Op::Total;
  const int threads = work.threads / table.width * table.width;
  const auto policy = teams(work.space, team_count, threads)
                          .set_scratch_size(0, Kokkos::PerTeam(scratch_bytes<Total>(threads)));
  Kokkos::parallel_for(
      "miniapp::reduction::portable", policy, KOKKOS_LAMBDA(const Team& team) {
        const int thread = team.team_rank();
        const std::int64_t count = table.rows * table.width;
        const std::int64_t chunk = threads * loads_in_flight;
        Total total{};
        std::int64_t i = team.league_rank() * chunk + thread;
        for (; i + chunk - threads < count; i += team_count * chunk) {
          T loaded[loads_in_flight];
          for (int n = 0; n < loads_in_flight; ++n) loaded[n] = table.values[i + n * threads];
          for (const T& value : loaded) total = Op::join(total, Op::lift(value));
        }
        for (; i < count; i += threads) total = Op::join(total, Op::lift(table.values[i]));

        Total* cells = take_scratch<Total>(team, threads);
        cells[thread] = total;
        fold_rows<Op>(cells, threads / table.width, table.width, thread, threads,
                      [&] { team.team_barrier(); });
        if (thread < table.columns) out[team.league_rank() * table.columns + thread] = cells[thread];
      });
}

template <class Op, class T>
void reduce_portable(const Workspace& work, const Table<T>& table, Result<Op> result) {
  using Total = typename Op::Total;
  const auto pass = [&](const auto& from, int team_count, Result<Op> to) {
    if constexpr (on_host) {
      host_pass<Op>(work, from, team_count, to);
    } else {
      device_pass<Op>(work, from, team_count, to);
    }
  };
  constexpr int host_piece = 1 << 14;
  const int team_count =
      work.teams_for(table.rows * table.width, on_host ? host_piece : work.threads * loads_in_flight);
  if (team_count == 1) return pass(table, 1, result);
  const auto partials = work.partials_as<Total>();
  pass(table, team_count, partials);
  pass(Table<Total>{partials, team_count, table.columns, table.columns}, 1, result);
}

}  // namespace miniapp::reduction
