#include "kernels/local_hamiltonian/portable/lanes.hpp"

#include "core/pack.hpp"
#include "core/threads.hpp"
#include "kernels/local_hamiltonian/portable/two_stage.hpp"

namespace miniapp::local {

namespace {

/// Each SIMD lane holds a complex number.
template <class Real>
struct Lanes {
  using value_type = Real;
  using T = Pack<Real>;
  T re, im;

  KOKKOS_FORCEINLINE_FUNCTION static Lanes zero() { return {T(0), T(0)}; }
  KOKKOS_FORCEINLINE_FUNCTION T real() const { return re; }
  KOKKOS_FORCEINLINE_FUNCTION T imag() const { return im; }
  KOKKOS_FORCEINLINE_FUNCTION Lanes operator+(const Lanes& z) const { return {re + z.re, im + z.im}; }
  KOKKOS_FORCEINLINE_FUNCTION Lanes operator-(const Lanes& z) const { return {re - z.re, im - z.im}; }
  KOKKOS_FORCEINLINE_FUNCTION Lanes operator*(Real x) const { return {re * T(x), im * T(x)}; }
  KOKKOS_FORCEINLINE_FUNCTION Lanes operator*(const Kokkos::complex<Real>& z) const {
    return {re * T(z.real()) - im * T(z.imag()), re * T(z.imag()) + im * T(z.real())};
  }
};

constexpr int longest_line = 256;

/// Each stage of a line's transform is compiled once for all three axes. A line holds its coefficients at its
/// start.
template <class Real>
struct Line {
  using Z = Lanes<Real>;
  const TwoStage<Real>& fft;
  Z* data;

  static constexpr auto for_each = [](int count, const auto& body) {
    for (int n = 0; n < count; ++n) body(0, n);
  };
  auto at() const {
    return [line = data](int, int position) -> Z& { return line[position]; };
  }

  /// Coefficients `begin` to `end` come from source[index * stride], and the others are zero.
  [[gnu::noinline, gnu::flatten]] void spread_from(const Z* source, std::int64_t stride, int begin,
                                                   int end) const {
    spread(
        TwoStage(fft), for_each,
        [=](int, int i) { return i >= begin && i < end ? source[i * stride] : Z::zero(); }, at());
  }
  [[gnu::noinline, gnu::flatten]] void collect_into(Z* target, std::int64_t stride, int begin,
                                                    int end) const {
    collect(TwoStage(fft), for_each, at(), [=](int, int i, const Z& value) {
      if (i >= begin && i < end) target[i * stride] = value;
    });
  }
  /// Position n is read from source[n * from] and written to target[n * to].
  template <int Sign>
  [[gnu::noinline, gnu::flatten]] void inner(const Z* source, std::int64_t from, Z* target,
                                             std::int64_t to) const {
    const int q = fft.inner;
    inner_stage<Sign>(
        TwoStage(fft), for_each, [=](int, int k, int j) { return source[(k * q + j) * from]; },
        [=](int, int k, int j, const Z& value) { target[(k * q + j) * to] = value; });
  }
  [[gnu::noinline, gnu::flatten]] void convolve(const Real* field, int stride) const {
    inner_convolution(TwoStage(fft), for_each, at(), [=](int, int point) { return field[point * stride]; });
  }
};

/// A batch goes through these four passes. Planes and columns are taken in the order in which the transforms
/// leave them.
template <class Real>
struct Passes {
  using Z = Lanes<Real>;
  using Complex = Kokkos::complex<Real>;
  static constexpr int slots = lanes<Pack<Real>>;

  const Sticks<Real>& layout;
  std::array<TwoStage<Real>, 3> axes;
  Z* sticks;  ///< [position along axis 0][stick]

  void to_stick(int stick, const Packing<Real>& packing) const {
    Z line[longest_line];
    for (int i = 0; i < layout.extent[0]; ++i) {
      Real parts[2][slots] = {};
      const int source = layout.source(i, stick);
      for (int slot = 0; slot < slots && source != StickMap::outside; ++slot) {
        const Complex value = packing(layout, source, slot);
        parts[0][slot] = value.real();
        parts[1][slot] = value.imag();
      }
      line[i] = {load<Pack<Real>>(parts[0]), load<Pack<Real>>(parts[1])};
    }
    const Line<Real> fft{axes[0], line};
    fft.spread_from(line, 1, 0, layout.extent[0]);
    fft.template inner<+1>(line, 1, sticks + stick, layout.count);
  }

  void convolve_plane(int position, const Real* field, Z* plane) const {
    const int n2 = layout.grid[2], pitch = n2 | 1, rows = layout.extent[1];
    Z* own_sticks = sticks + std::int64_t{position} * layout.count;
    field += point_index(layout.grid, axes[0].point_at(position), 0, 0);
    for (int j = 0; j < rows; ++j) {
      const Line<Real> row{axes[2], plane + j * pitch};
      row.spread_from(own_sticks + layout.rows[j].offset, 1, layout.rows[j].begin, layout.rows[j].end);
      row.template inner<+1>(row.data, 1, row.data, 1);
    }
    Z line[longest_line];
    const Line<Real> column{axes[1], line};
    for (int k = 0; k < n2; ++k) {
      column.spread_from(plane + k, pitch, 0, rows);
      column.convolve(field + axes[2].point_at(k), n2);
      column.collect_into(plane + k, pitch, 0, rows);
    }
    for (int j = 0; j < rows; ++j) {
      const Line<Real> row{axes[2], plane + j * pitch};
      row.template inner<-1>(row.data, 1, row.data, 1);
      row.collect_into(own_sticks + layout.rows[j].offset, 1, layout.rows[j].begin, layout.rows[j].end);
    }
  }

  void from_stick(int stick) const {
    Z line[longest_line];
    const Line<Real> fft{axes[0], line};
    fft.template inner<-1>(sticks + stick, layout.count, line, 1);
    fft.collect_into(sticks + stick, layout.count, 0, layout.extent[0]);
  }

  void unpack(Range waves, const Unpacking<Real>& unpacking) const {
    for (int slot = 0; slot < slots; ++slot) {
      const auto at = [&](std::array<int, 2> place) {
        const auto* parts =
            reinterpret_cast<const Real*>(sticks + std::int64_t{place[0]} * layout.count + place[1]);
        return Complex(parts[slot], parts[slots + slot]);
      };
      for (auto g = static_cast<int>(waves.begin); g < waves.end; ++g) unpacking(layout, slot, g, at);
    }
  }
};

}  // namespace

template <class Real>
std::optional<LaneConvolution<Real>> LaneConvolution<Real>::make(const ExecutionSpace& space,
                                                                 const Sticks<Real>& sticks, int slots) {
  const auto along = [&](int axis) { return TwoStagePlan<Real>::make(space, sticks.grid[axis]); };
  const auto first = along(0), second = along(1), third = along(2);
  constexpr int most_lanes_per_slot = 3;  // With more, too many lanes would be idle.
  if (!first || !second || !third || Passes<Real>::slots == 1 ||
      most_lanes_per_slot * slots < Passes<Real>::slots)
    return std::nullopt;
  return LaneConvolution(space, sticks, {*first, *second, *third});
}

template <class Real>
LaneConvolution<Real>::LaneConvolution(const ExecutionSpace& space, const Sticks<Real>& sticks,
                                       std::array<TwoStagePlan<Real>, 3> axes)
    : m_space(space), m_layout(sticks), m_axes(std::move(axes)) {
  constexpr std::int64_t reals = sizeof(Lanes<Real>) / sizeof(Real);
  m_sticks = allocate<Real*>(space, "miniapp::local_hamiltonian::lane_sticks",
                             reals * sticks.grid[0] * sticks.count);
  m_planes = allocate<Real**>(space, "miniapp::local_hamiltonian::lane_planes", space.concurrency(),
                              reals * sticks.extent[1] * (sticks.grid[2] | 1));
}

template <class Real>
void LaneConvolution<Real>::operator()(Values<Real> field, Term<Real> term, Bands<Real> bands) const {
  using Z = Lanes<Real>;
  const Passes<Real> passes{m_layout,
                            {m_axes[0].view(), m_axes[1].view(), m_axes[2].view()},
                            reinterpret_cast<Z*>(m_sticks.data())};
  const int per_batch = (m_layout.real ? 2 : 1) * Passes<Real>::slots;
  const RangePolicy all_sticks(m_space, 0, m_layout.count);
  constexpr std::int64_t run = 128;  // A thread unpacks this many plane waves at a time.
  for (int first = 0; first < bands.count(); first += per_batch) {
    const auto batch = bands.part(first, per_batch);
    const Packing<Real> packing{.bands = batch, .factors = term.momentum};
    const Unpacking<Real> unpacking(batch, term, m_layout.grid);
    Kokkos::parallel_for("miniapp::local_hamiltonian::lanes::to_sticks", all_sticks,
                         [&](int stick) { passes.to_stick(stick, packing); });
    share_among_threads("miniapp::local_hamiltonian::lanes::planes", m_space, m_layout.grid[0],
                        [&](std::int64_t plane, int thread) {
                          passes.convolve_plane(static_cast<int>(plane), field.data(),
                                                reinterpret_cast<Z*>(&m_planes(thread, 0)));
                        });
    Kokkos::parallel_for("miniapp::local_hamiltonian::lanes::from_sticks", all_sticks,
                         [&](int stick) { passes.from_stick(stick); });
    Kokkos::parallel_for(
        "miniapp::local_hamiltonian::lanes::unpack", RangePolicy(m_space, 0, divide_up(batch.waves(), run)),
        [&](std::int64_t n) { passes.unpack({n * run, std::min((n + 1) * run, batch.waves())}, unpacking); });
    m_space.fence("miniapp::local_hamiltonian::lanes");
  }
}

template class LaneConvolution<float>;
template class LaneConvolution<double>;

}  // namespace miniapp::local
