#include "kernels/local_hamiltonian/portable/lanes.hpp"

#include <bit>
#include <cstring>

#include "core/pack.hpp"
#include "core/threads.hpp"

namespace miniapp::local {

namespace {

constexpr int cache_line = 64;

KOKKOS_FORCEINLINE_FUNCTION void prefetch(const void* address) {
  constexpr int to_second_level = 2;
  __builtin_prefetch(address, 0, to_second_level);
}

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
  KOKKOS_FORCEINLINE_FUNCTION Lanes operator*(Real x) const { return *this * T(x); }
  KOKKOS_FORCEINLINE_FUNCTION Lanes operator*(const T& x) const { return {re * x, im * x}; }
  KOKKOS_FORCEINLINE_FUNCTION Lanes operator*(const Kokkos::complex<Real>& z) const {
    return {re * T(z.real()) - im * T(z.imag()), re * T(z.imag()) + im * T(z.real())};
  }
};

/// Each stage of a line's transform is compiled once for all three axes. A line holds its coefficients at its
/// start.
template <class Real>
struct Line {
  using Z = Lanes<Real>;
  const LineTransform<Real>& fft;
  Z* data;

  /// GCC leaves the larger radices' bodies out of line unless this is flattened too.
  static constexpr auto for_each = [](int count, const auto& body) __attribute__((flatten)) {
    for (int n = 0; n < count; ++n) body(n);
  };
  auto at() const {
    return [line = data, length = fft.run_length()](int run, int offset) -> Z& {
      return line[run * length + offset];
    };
  }

  /// Coefficients `begin` to `end` come from source[index * stride], and the others are zero.
  [[gnu::noinline, gnu::flatten]] void spread_from(const Z* source, std::int64_t stride, int begin,
                                                   int end) const {
    spread(
        LineTransform(fft), for_each,
        [=](int i) { return i >= begin && i < end ? source[i * stride] : Z::zero(); }, at());
    middle_stage<+1>(LineTransform(fft), for_each, at());
  }
  [[gnu::noinline, gnu::flatten]] void collect_into(Z* target, std::int64_t stride, int begin,
                                                    int end) const {
    middle_stage<-1>(LineTransform(fft), for_each, at());
    collect(LineTransform(fft), for_each, at(), [=](int i, const Z& value) {
      if (i >= begin && i < end) target[i * stride] = value;
    });
  }
  template <int Sign>
  [[gnu::noinline, gnu::flatten]] void inner() const {
    inner_stage<Sign>(LineTransform(fft), for_each, reading(at()), writing(at()));
  }
  [[gnu::noinline, gnu::flatten]] void convolve(const Real* factors) const {
    inner_convolution(LineTransform(fft), for_each, at(),
                      [=](int point) { return load<Pack<Real>>(factors + point * lanes<Pack<Real>>); });
  }
};

/// A batch goes through these four passes. A vector holds the batch's slots of `fold` sticks, or of as many
/// planes.
template <class Real, int Slots>
struct Passes {
  using Z = Lanes<Real>;
  using Complex = Kokkos::complex<Real>;
  static constexpr int width = lanes<Pack<Real>>, fold = width / Slots;
  /// A thread takes this many neighbouring sticks at a time, so that it reads and writes each row in runs.
  static constexpr int run = std::max(8, fold), lines = run / fold;

  const Sticks<Real>& layout;
  std::array<LineTransform<Real>, 3> axes;
  /// Each plane goes to row place / fold, as its part place % fold.
  const std::vector<int>& plane_places;
  Z* sticks;  ///< [row of planes][own stick]

  static void copy_part(const Z& from, int from_part, Z& to, int to_part) {
    // GCC would copy the bytes in pieces that are narrower than the loads that follow, which then stall.
    if constexpr (fold == 1) {
      to = from;
      return;
    }
    for (const int half : {0, width}) {
      std::memcpy(reinterpret_cast<Real*>(&to) + half + to_part * Slots,
                  reinterpret_cast<const Real*>(&from) + half + from_part * Slots, Slots * sizeof(Real));
    }
  }
  Z& stick_at(int place, int stick) const {
    return sticks[std::int64_t{place / fold} * layout.count + stick];
  }

  // The sticks and each band are touched in more places at once than the processor can foresee. GCC drops a
  // call that only prefetches, unless it is inlined.

  KOKKOS_FORCEINLINE_FUNCTION void prefetch_sticks(int place, int first) const {
    const char* const start = reinterpret_cast<const char*>(&stick_at(place, 0));
    const std::size_t end = sizeof(Z) * std::min(first + run, layout.count);
    for (std::size_t byte = sizeof(Z) * first; byte < end; byte += cache_line) prefetch(start + byte);
  }
  KOKKOS_FORCEINLINE_FUNCTION void prefetch_bands(const Bands<Real>& bands, int i, int first) const {
    constexpr int per_cache_line = cache_line / sizeof(Complex);
    for (int stick = first; stick < std::min(first + run, layout.count); stick += per_cache_line) {
      const int source = layout.source(i, stick);
      for (int band = 0; band < bands.count() && source != StickMap::outside; ++band)
        prefetch(&bands.in(band, wave_of(source)));
    }
  }

  void to_sticks(int first, const Packing<Real>& packing) const {
    const int count = std::min(run, layout.count - first);
    Z held[lines][longest_line + 1];  // The odd length spreads the lines over the cache's sets.
    for (int i = 0; i < layout.extent[0]; ++i) {
      prefetch_bands(packing.bands, i, first + run);
      for (int n = 0; n < run; ++n) {
        Real* const parts = reinterpret_cast<Real*>(&held[n / fold][i]) + n % fold * Slots;
        const int source = n < count ? layout.source(i, first + n) : StickMap::outside;
        for (int slot = 0; slot < Slots; ++slot) {
          const Complex value = packing(layout, source, slot);
          parts[slot] = value.real();
          parts[width + slot] = value.imag();
        }
      }
    }
    for (Z* const line : held) {
      const Line<Real> fft{axes[0], line};
      fft.spread_from(line, 1, 0, layout.extent[0]);
      fft.template inner<+1>();
    }
    for (int plane = 0; const int place : plane_places) {
      const int position = axes[0].position_of(plane++);
      prefetch_sticks(place, first + run);
      for (int n = 0; n < count; ++n)
        copy_part(held[n / fold][position], n % fold, stick_at(place, first + n), place % fold);
    }
  }

  /// The row has `count` planes, whose field starts at `field`.
  void convolve_planes(Z* row_of_sticks, const Real* field, int count, Z* plane) const {
    const int n1 = layout.grid[1], n2 = layout.grid[2], pitch = n2 | 1, rows = layout.extent[1];
    for (int j = 0; j < rows; ++j) {
      const Line<Real> row{axes[2], plane + j * pitch};
      row.spread_from(row_of_sticks + layout.rows[j].offset, 1, layout.rows[j].begin, layout.rows[j].end);
      row.template inner<+1>();
    }
    std::array<const Real*, fold> fields{};
    for (int n = 0; n < fold; ++n) fields[n] = field + point_index(layout.grid, std::min(n, count - 1), 0, 0);
    Z line[longest_line];
    alignas(Z) Real factors[longest_line * width];
    const Line<Real> column{axes[1], line};
    // In this order, one column after another reads the same cache lines of the field.
    for (int index = 0; index < n2; ++index) {
      const int k = axes[2].position_of(index);
      for (int j = 0, point = index; j < n1; ++j, point += n2) {
        for (int n = 0; n < fold; ++n) std::fill_n(factors + j * width + n * Slots, Slots, fields[n][point]);
      }
      column.spread_from(plane + k, pitch, 0, rows);
      column.convolve(factors);
      column.collect_into(plane + k, pitch, 0, rows);
    }
    for (int j = 0; j < rows; ++j) {
      const Line<Real> row{axes[2], plane + j * pitch};
      row.template inner<-1>();
      row.collect_into(row_of_sticks + layout.rows[j].offset, 1, layout.rows[j].begin, layout.rows[j].end);
    }
  }

  /// Coefficient i is left in the place i.
  void from_sticks(int first) const {
    const int count = std::min(run, layout.count - first);
    Z held[lines][longest_line + 1];
    for (int plane = 0; const int place : plane_places) {
      const int position = axes[0].position_of(plane++);
      prefetch_sticks(place, first + run);
      for (int n = 0; n < run; ++n)
        copy_part(stick_at(place, first + std::min(n, count - 1)), place % fold, held[n / fold][position],
                  n % fold);
    }
    for (Z* const line : held) {
      const Line<Real> fft{axes[0], line};
      fft.template inner<-1>();
      fft.collect_into(line, 1, 0, layout.extent[0]);
    }
    for (int i = 0; i < layout.extent[0]; ++i) {
      for (int n = 0; n < count; ++n)
        copy_part(held[n / fold][i], n % fold, stick_at(i, first + n), i % fold);
    }
  }

  void unpack(Range waves, const Unpacking<Real>& unpacking) const {
    for (int slot = 0; slot < Slots; ++slot) {
      const auto at = [&](std::array<int, 2> place) {
        const auto* parts =
            reinterpret_cast<const Real*>(&stick_at(place[0], place[1])) + place[0] % fold * Slots;
        return Complex(parts[slot], parts[width + slot]);
      };
      for (auto g = static_cast<int>(waves.begin); g < waves.end; ++g) unpacking(layout, slot, g, at);
    }
  }
};

/// The result is the power of two that wastes least on a last batch that is not full. A batch takes memory in
/// proportion to its slots, so a wide one needs many bands.
template <class Real>
int slots_per_batch(int slots) {
  constexpr int width = lanes<Pack<Real>>, always_allowed = std::max(4, width / 2), least_batches = 4;
  constexpr double cost_of_each_fold = 0.04;
  const auto cost = [&](int batch) {
    return round_up(slots, batch) * (1 + cost_of_each_fold * width / batch);
  };
  int best = 1;
  for (int batch = 2; batch <= std::min(width, std::max(always_allowed, slots / least_batches)); batch *= 2) {
    if (cost(batch) < cost(best)) best = batch;
  }
  return best;
}

}  // namespace

template <class Real>
std::optional<LaneConvolution<Real>> LaneConvolution<Real>::make(const Context& context, const StickMap& map,
                                                                 const Sticks<Real>& layout, int slots,
                                                                 Array& sticks) {
  const auto first = radices_of(layout.grid[0]), second = radices_of(layout.grid[1]),
             third = radices_of(layout.grid[2]);
  if (!first || !second || !third || lanes<Pack<Real>> == 1) return std::nullopt;
  return LaneConvolution(context, map, layout, slots_per_batch<Real>(slots),
                         {{{context.space, *first}, {context.space, *second}, {context.space, *third}}},
                         sticks);
}

template <class Real>
LaneConvolution<Real>::LaneConvolution(const Context& context, const StickMap& map,
                                       const Sticks<Real>& layout, int batch_slots,
                                       std::array<LinePlan<Real>, 3> axes, Array& sticks)
    : m_space(context.space),
      m_layout(layout),
      m_all_sticks(map.sticks),
      m_own_planes(static_cast<int>(context.communicator.share(layout.grid[0]).size())),
      m_axes(std::move(axes)) {
  m_layout.slots = batch_slots;
  constexpr int width = lanes<Pack<Real>>;
  const int fold = width / batch_slots;
  // Each rank's planes start a new row.
  const std::vector<std::int64_t> first_planes = first_of_shares(context.communicator, layout.grid[0]);
  std::vector<std::int64_t> first_rows{0};
  for (int rank = 0; rank < context.communicator.size; ++rank) {
    const std::int64_t planes = first_planes[rank + 1] - first_planes[rank];
    for (int n = 0; n < planes; ++n) m_plane_places.push_back(static_cast<int>(first_rows.back()) * fold + n);
    first_rows.push_back(first_rows.back() + divide_up(planes, fold));
  }

  if (const std::size_t size = first_rows.back() * layout.count * width; sticks.size() < size)
    sticks = zeros<Kokkos::complex<Real>*>(m_space, "miniapp::local_hamiltonian::sticks", size);
  m_exchange.emplace(context, map, first_rows, width, sticks);
  m_planes = allocate<Real**>(m_space, "miniapp::local_hamiltonian::lane_planes", m_space.concurrency(),
                              2 * width * layout.extent[1] * (layout.grid[2] | 1));
}

template <class Real>
void LaneConvolution<Real>::operator()(Values<Real> field, Term<Real> term, Bands<Real> bands) const {
  using Z = Lanes<Real>;
  constexpr int width = lanes<Pack<Real>>;
  static_for<std::bit_width(unsigned{width})>([&](auto power) {
    constexpr int slots = 1 << power(), fold = width / slots;
    if (slots != m_layout.slots) return;
    const Passes<Real, slots> passes{m_layout,
                                     {m_axes[0].view(), m_axes[1].view(), m_axes[2].view()},
                                     m_plane_places,
                                     reinterpret_cast<Z*>(m_exchange->sticks().data())};
    Z* const rows = reinterpret_cast<Z*>(m_exchange->planes().data());
    const int per_batch = (m_layout.real ? 2 : 1) * slots;
    const RangePolicy stick_runs(m_space, 0, divide_up(m_layout.count, passes.run));
    constexpr std::int64_t run = 128;  // A thread unpacks this many plane waves at a time.
    for (int first = 0; first < bands.count(); first += per_batch) {
      const auto batch = bands.part(first, per_batch);
      const Packing<Real> packing{.bands = batch, .factors = term.momentum};
      const Unpacking<Real> unpacking(batch, term, m_layout.grid);
      Kokkos::parallel_for("miniapp::local_hamiltonian::lanes::to_sticks", stick_runs,
                           [&](int n) { passes.to_sticks(n * passes.run, packing); });
      m_exchange->to_planes();
      share_among_threads("miniapp::local_hamiltonian::lanes::planes", m_space, divide_up(m_own_planes, fold),
                          [&](std::int64_t row, int thread) {
                            const int plane = static_cast<int>(row) * fold;
                            passes.convolve_planes(rows + row * m_all_sticks,
                                                   field.data() + point_index(m_layout.grid, plane, 0, 0),
                                                   m_own_planes - plane,
                                                   reinterpret_cast<Z*>(&m_planes(thread, 0)));
                          });
      m_exchange->to_sticks();
      Kokkos::parallel_for("miniapp::local_hamiltonian::lanes::from_sticks", stick_runs,
                           [&](int n) { passes.from_sticks(n * passes.run); });
      Kokkos::parallel_for("miniapp::local_hamiltonian::lanes::unpack",
                           RangePolicy(m_space, 0, divide_up(batch.waves(), run)), [&](std::int64_t n) {
                             passes.unpack({n * run, std::min((n + 1) * run, batch.waves())}, unpacking);
                           });
      m_space.fence("miniapp::local_hamiltonian::lanes");
    }
  });
}

template class LaneConvolution<float>;
template class LaneConvolution<double>;

}  // namespace miniapp::local
