// One kernel transforms the occupied rows. A second takes the columns to the grid, acts on them there, and
// brings them back, so the whole grid never reaches device memory. A third returns the rows to sticks.

#include "kernels/local_hamiltonian/portable/line_team.hpp"
#include "kernels/local_hamiltonian/portable/planes.hpp"

namespace miniapp::local {

namespace {

/// The stack holds the transformed rows of a batch, as [plane][occupied row][padded column].
template <class Real>
struct Stack {
  using Complex = Kokkos::complex<Real>;
  Sticks<Real> sticks;
  Complex* data;
  int pitch;

  KOKKOS_FORCEINLINE_FUNCTION int plane(int index, int slot) const { return index * sticks.slots + slot; }
  KOKKOS_FORCEINLINE_FUNCTION Complex* row(int plane, int j) const {
    return data + (std::int64_t{plane} * sticks.extent[1] + j) * pitch;
  }

  // A column's coefficients are read and written through these.
  KOKKOS_FORCEINLINE_FUNCTION auto reader(const Complex* column) const {
    return
        [column, all = sticks, step = pitch](int j) { return all.read(column, j * step, j < all.extent[1]); };
  }
  KOKKOS_FORCEINLINE_FUNCTION auto writer(Complex* column) const {
    return [column, rows = sticks.extent[1], step = pitch](int j, const Complex& value) {
      if (j < rows) column[j * step] = value;
    };
  }
};

template <int Sign, class Real>
struct TransformRows {
  using Complex = Kokkos::complex<Real>;
  LineTeams<Real> teams;
  Stack<Real> stack;
  int slots;
  Divisor by_rows{stack.sticks.extent[1]},
      by_teams_per_index{divide_up(slots * by_rows.value(), teams.lines)};

  void launch(const ExecutionSpace& space) const {
    Kokkos::parallel_for(
        Sign > 0 ? "miniapp::local_hamiltonian::rows_backward" : "miniapp::local_hamiltonian::rows_forward",
        teams.policy(space, std::int64_t{stack.sticks.grid[0]} * by_teams_per_index.value()), *this);
  }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    typename LineTeams<Real>::Thread thread(teams, team);
    std::uint32_t index = team.league_rank(),
                  slot = by_teams_per_index.divide(index) * teams.lines + thread.line;
    const int j = by_rows.divide(slot), plane = stack.plane(index, slot);
    thread.active = static_cast<int>(slot) < slots;
    const StickRow range = stack.sticks.rows[j];
    Complex* const sticks = backend::afresh(stack.sticks.plane(plane) + range.offset);
    Complex* const row = backend::afresh(stack.row(plane, j));
    if constexpr (Sign > 0) {
      thread.up_to_inner([&](int k) { return stack.sticks.read(sticks, k, range.has(k)); });
      inner_stage<+1>(teams.fft, thread.for_each(), reading(thread.at()),
                      [&](Spot spot, const Complex& value) { row[spot.point] = value; });
    } else {
      inner_stage<-1>(
          teams.fft, thread.for_each(), [&](Spot spot) { return row[spot.point]; }, writing(thread.at()));
      thread.on_from_inner([&](int k, const Complex& value) {
        if (range.has(k)) sticks[k] = value;
      });
    }
  }
};

/// The teams share out runs of `width` columns, and the turns that each index along axis 0 has.
struct ColumnShare {
  GridShape grid;
  int width, turns;
  Divisor by_runs{divide_up(grid[2], width)}, by_turns{turns};

  std::int64_t teams() const { return std::int64_t{grid[0]} * turns * by_runs.value(); }
};

/// The thread's line is column k at an index along axis 0.
template <class Real>
struct ColumnThread : LineTeams<Real>::Thread {
  std::uint32_t index;
  int k, turn;
  std::int64_t first_point;

  KOKKOS_FORCEINLINE_FUNCTION ColumnThread(const LineTeams<Real>& teams, const ColumnShare& share,
                                           const Team& team)
      : LineTeams<Real>::Thread(teams, team),
        index(team.league_rank()),
        k(share.by_runs.divide(index) * share.width + (this->line & (share.width - 1))),
        turn(share.by_turns.divide(index)),
        first_point(point_index(share.grid, index, 0, k)) {
    this->active = k < share.grid[2];
  }

  KOKKOS_FORCEINLINE_FUNCTION Kokkos::complex<Real>* column(const Stack<Real>& stack, int slot) const {
    return backend::afresh(stack.row(stack.plane(index, slot), 0) + k);
  }
};

template <class Real>
void convolve_columns(const ExecutionSpace& space, const LineTeams<Real> teams, const Stack<Real> stack,
                      int slots, Values<Real> field) {
  const ColumnShare share{stack.sticks.grid, teams.lines, slots};
  Kokkos::parallel_for(
      "miniapp::local_hamiltonian::convolve_columns", teams.policy(space, share.teams()),
      KOKKOS_LAMBDA(const Team& team) {
        const ColumnThread<Real> thread(teams, share, team);
        Kokkos::complex<Real>* const column = thread.column(stack, thread.turn);
        const Real* const factors = backend::afresh(field.data() + thread.first_point);
        thread.up_to_inner(stack.reader(column));
        inner_convolution(teams.fft, thread.for_each(), thread.at(),
                          [&](int j) { return factors[j * share.grid[2]]; });
        thread.on_from_inner(stack.writer(column));
      });
}

/// The second half of a team's lines are the same columns as the first, with the other spin.
template <class Real>
void mix_columns(const ExecutionSpace& space, const LineTeams<Real> teams, const Stack<Real> stack, int slots,
                 SpinFields<Real> fields) {
  const ColumnShare share{stack.sticks.grid, teams.lines / 2, slots / 2};
  Kokkos::parallel_for(
      "miniapp::local_hamiltonian::mix_columns", teams.policy(space, share.teams()),
      KOKKOS_LAMBDA(const Team& team) {
        const ColumnThread<Real> thread(teams, share, team);
        const int spin = thread.line < share.width ? 0 : 1, up = thread.line & (share.width - 1);
        Kokkos::complex<Real>* const column = thread.column(stack, 2 * thread.turn + spin);
        thread.up_to_inner(stack.reader(column));
        inner_stage<+1>(teams.fft, thread.for_each(), reading(thread.at()), writing(thread.at()));
        team.team_barrier();
        thread.for_each()(teams.fft.outer * teams.fft.middle, [&](int n) {
          for (int j = spin; j < teams.fft.inner; j += 2) {
            const Spot spot = teams.fft.spot(n, j);
            const int position = spot.run * teams.fft.run_length() + spot.offset;
            fields.mix(thread.first_point + spot.point * share.grid[2], thread.start_of(up)[position],
                       thread.start_of(up + share.width)[position]);
          }
        });
        team.team_barrier();
        inner_stage<-1>(teams.fft, thread.for_each(), reading(thread.at()), writing(thread.at()));
        thread.on_from_inner(stack.writer(column));
      });
}

/// A team takes every slot of its columns in turn, so the sums have a fixed order.
template <class Real>
void square_columns(const ExecutionSpace& space, const LineTeams<Real> teams, const Stack<Real> stack,
                    int slots, Real scale, Unmanaged<Real*> rho) {
  const ColumnShare share{stack.sticks.grid, teams.lines, 1};
  Kokkos::parallel_for(
      "miniapp::local_hamiltonian::square_columns", teams.policy(space, share.teams()),
      KOKKOS_LAMBDA(const Team& team) {
        const ColumnThread<Real> thread(teams, share, team);
        Real* const sums = thread.take_reals();
        thread.for_each()(share.grid[1], [&](int j) { sums[j] = 0; });
        for (int slot = 0; slot < slots; ++slot) {
          thread.up_to_inner(stack.reader(thread.column(stack, slot)));
          inner_stage<+1>(teams.fft, thread.for_each(), reading(thread.at()),
                          [&](Spot spot, const Kokkos::complex<Real>& value) {
                            sums[spot.point] += squared_modulus(value);
                          });
          team.team_barrier();
        }
        thread.for_each()(share.grid[1],
                          [&](int j) { rho[thread.first_point + j * share.grid[2]] += scale * sums[j]; });
      });
}

template <class Real>
class FusedPlanes final : public Planes<Real> {
  using Complex = Kokkos::complex<Real>;

 public:
  FusedPlanes(const Context& context, const Sticks<Real>& sticks, Radices columns, Radices rows)
      : m_space(context.space),
        m_columns(m_space, columns),
        m_rows(m_space, rows),
        m_lines(look_up_lines<Real>(context)),
        m_stack{sticks, nullptr, round_up(sticks.grid[2], int{row_alignment / sizeof(Complex)})},
        m_memory(allocate<Complex*>(m_space, "miniapp::local_hamiltonian::stacks",
                                    std::int64_t{sticks.planes()} * sticks.extent[1] * m_stack.pitch)) {
    m_stack.data = m_memory.data();
  }

  void convolve(Values<Real> field, int slots) const override {
    transform_rows<+1>(slots);
    convolve_columns<Real>(m_space, {m_columns.view(), m_lines, Neighbours::in_next_line}, m_stack, slots,
                           field);
    transform_rows<-1>(slots);
  }

  void mix_spinors(SpinFields<Real> fields, int slots) const override {
    transform_rows<+1>(slots);
    mix_columns<Real>(m_space, {m_columns.view(), 2 * m_lines, Neighbours::in_next_line}, m_stack, slots,
                      fields);
    transform_rows<-1>(slots);
  }

  void add_squares(Real scale, int slots, Unmanaged<Real*> rho) const override {
    transform_rows<+1>(slots);
    square_columns<Real>(m_space, {m_columns.view(), m_lines, Neighbours::in_next_line, true}, m_stack, slots,
                         scale, rho);
  }

 private:
  static constexpr std::size_t row_alignment = 64;  // bytes

  template <int Sign>
  void transform_rows(int slots) const {
    TransformRows<Sign, Real>{{m_rows.view(), m_lines, Neighbours::in_same_line}, m_stack, slots}.launch(
        m_space);
  }

  ExecutionSpace m_space;
  LinePlan<Real> m_columns, m_rows;
  int m_lines;
  Stack<Real> m_stack;
  View<Complex*> m_memory;
};

}  // namespace

template <class Real>
std::unique_ptr<Planes<Real>> make_fused_planes(const Context& context, const Sticks<Real>& sticks) {
  const auto columns = radices_of(sticks.grid[1]), rows = radices_of(sticks.grid[2]);
  return columns && rows ? std::make_unique<FusedPlanes<Real>>(context, sticks, *columns, *rows) : nullptr;
}

template std::unique_ptr<Planes<float>> make_fused_planes(const Context&, const Sticks<float>&);
template std::unique_ptr<Planes<double>> make_fused_planes(const Context&, const Sticks<double>&);

}  // namespace miniapp::local
