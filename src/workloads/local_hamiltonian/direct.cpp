#include "workloads/local_hamiltonian/direct.hpp"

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

}  // namespace

Spectrum::Spectrum(const std::vector<double>& field, GridShape grid, GridShape replicas)
    : m_grid(grid), m_replicas(replicas), m_coefficients(field.begin(), field.end()) {
  // Each pass sums over the slowest axis and makes it the fastest, so three passes restore the order.
  for (const int n : grid) {
    const std::size_t lines = field.size() / n;
    std::vector<Complex> next(field.size());
    std::vector<Complex> sums(lines);
    for (int k = 0; k < n; ++k) {
      sums.assign(lines, 0);
      for (int j = 0; j < n; ++j) {
        const Complex phase = std::polar(1.0 / n, -2 * pi * static_cast<double>(std::int64_t{j} * k % n) / n);
        for (std::size_t line = 0; line < lines; ++line)
          sums[line] += times(phase, m_coefficients[j * lines + line]);
      }
      for (std::size_t line = 0; line < lines; ++line) next[line * n + k] = sums[line];
    }
    m_coefficients = std::move(next);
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
