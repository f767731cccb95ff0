#include "workloads/local_hamiltonian/direct.hpp"

#include <algorithm>

#include "core/host_loops.hpp"
#include "math/lattice.hpp"

namespace miniapp::direct {

namespace {

using Miller = PlaneWaves::Miller;

/// This product omits the standard library's recovery of infinities, which is slow.
Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// The loop calls visit(G, coefficient) over the whole sphere, including the half that real bands leave out.
template <class Visit>
void for_each_wave(const PlaneWaves& waves, Band band, const Visit& visit) {
  for (int g = 0; g < waves.size(); ++g) {
    const Miller& m = waves.miller()[g];
    visit(m, band[g]);
    if (waves.real() && m != Miller{}) visit(Miller{-m[0], -m[1], -m[2]}, std::conj(band[g]));
  }
}

Miller first_wave(const PlaneWaves& waves) {
  const PlaneWaves::Stick& stick = waves.sticks().front();
  return {stick.first, stick.g1, stick.g2};
}

/// The table has a value for each Miller index along an axis. Every index lies within a grid's length of the
/// first wave's.
template <class T>
class AxisTable {
 public:
  template <class Make>
  AxisTable(const PlaneWaves& waves, int axis, const Make& make)
      : m_first(first_wave(waves)[axis] - waves.grid()[axis]) {
    for (int n = 0; n <= 2 * waves.grid()[axis]; ++n) m_values.push_back(make(m_first + n));
  }
  const T& operator[](int index) const { return m_values[index - m_first]; }

 private:
  int m_first;
  std::vector<T> m_values;
};

/// out[k] becomes the sum over j < n of in[j stride] exp(-2 pi i j k / n), and `turn` holds a multiple of n
/// such phases. The terms are grouped by j modulo the least factor of n, so that groups share their sums.
void sum_line(const Complex* in, std::int64_t stride, int n, Band turn, Complex* out, Complex* groups) {
  int factor = 2;
  while (n % factor != 0 && factor < n) ++factor;
  factor = std::min(factor, n);
  const int length = n / factor, step = static_cast<int>(turn.size()) / n;
  for (int r = 0; r < factor; ++r) {
    if (length == 1) groups[r] = in[r * stride];
    if (length > 1)
      sum_line(in + r * stride, factor * stride, length, turn, groups + std::ptrdiff_t{r} * length, out);
  }
  for (int k = 0, within = 0; k < n; ++k, within = within + 1 == length ? 0 : within + 1) {
    out[k] = groups[within];
    for (int r = 1, angle = k; r < factor; ++r, angle += angle + k >= n ? k - n : k)
      out[k] += times(turn[std::size_t{1} * angle * step], groups[r * length + within]);
  }
}

}  // namespace

Spectrum::Spectrum(const std::vector<double>& field, GridShape grid, GridShape replicas)
    : m_grid(grid), m_replicas(replicas), m_coefficients(large_vector<Complex>(std::ssize(field))) {
  std::ranges::copy(field, m_coefficients.begin());
  std::int64_t stride = std::ssize(field);
  for (const int n : grid) {
    stride /= n;
    std::vector<Complex> turn(n);
    for (int k = 0; k < n; ++k) turn[k] = std::polar(1.0, -2 * pi * k / n);
    const auto sum_lines = [&](Range lines) {
      std::vector<Complex> sums(n), groups(n);
      for (auto line = lines.begin; line < lines.end; ++line) {
        Complex* const first = &m_coefficients[line / stride * n * stride + line % stride];
        sum_line(first, stride, n, turn, sums.data(), groups.data());
        for (int k = 0; k < n; ++k) first[k * stride] = sums[k] / static_cast<double>(n);
      }
    };
    constexpr int lines_at_a_time = 64;
    for_ranges(std::ssize(field) / n, sum_lines, lines_at_a_time);
  }
}

Complex Spectrum::convolve(const PlaneWaves& waves, Band band, const Miller& g, int axis) const {
  const auto places = [&](int a) {
    return AxisTable<int>(waves, a, [&](int index) {
      const int difference = g[a] - index;
      return difference % m_replicas[a] == 0 ? wrap(difference / m_replicas[a], m_grid[a]) : -1;
    });
  };
  const std::array place{places(0), places(1), places(2)};
  Complex sum = 0;
  for_each_wave(waves, band, [&](const Miller& m, Complex coefficient) {
    const int i = place[0][m[0]], j = place[1][m[1]], k = place[2][m[2]];
    if (i < 0 || j < 0 || k < 0) return;
    if (axis >= 0) coefficient *= waves.wave_vector(m)[axis];
    sum += times(m_coefficients[point_index(m_grid, i, j, k)], coefficient);
  });
  return sum;
}

Complex amplitude(const PlaneWaves& waves, Band band, GridShape point) {
  const auto phases = [&](int a) {
    const int n = waves.grid()[a];
    // Whole turns are dropped exactly, since a distant k-point makes the indices large.
    return AxisTable<Complex>(waves, a, [&](int index) {
      return std::polar(1.0, 2 * pi * static_cast<double>(std::int64_t{index} * point[a] % n) / n);
    });
  };
  const std::array phase{phases(0), phases(1), phases(2)};
  Complex sum = 0;
  for_each_wave(waves, band, [&](const Miller& m, Complex coefficient) {
    sum += times(times(phase[0][m[0]], phase[1][m[1]]), times(phase[2][m[2]], coefficient));
  });
  return sum;
}

Complex inner_product(const PlaneWaves& waves, Band left, Band right) {
  Complex sum = 0;
  for (int g = 0; g < waves.size(); ++g) {
    const Complex term = times(std::conj(left[g]), right[g]);
    sum += waves.real() && waves.miller()[g] != Miller{} ? 2 * term.real() : term;
  }
  return sum;
}

}  // namespace miniapp::direct
