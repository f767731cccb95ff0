// Each of a back end's library calls is compared, alone, with its definition.

#include <complex>

#include "backends/dense.hpp"
#include "backends/eigensolver.hpp"
#include "backends/eigensolver_limit.hpp"
#include "backends/fft.hpp"
#include "support.hpp"

namespace miniapp::test {
namespace {

using Complex = std::complex<double>;

template <class Real>
constexpr double tolerance = std::is_same_v<Real, float> ? 1e-5 : 1e-13;

/// The reals are taken in pairs.
Complex complex_at(const Numbers& reals, std::int64_t index) {
  return {reals[2 * index], reals[2 * index + 1]};
}

/// This is one term of a batch's forward transform, summed directly. A line is a plane of one row.
Complex coefficient(const backend::FftLayout& layout, const Numbers& data, int member, int p, int q) {
  const int rows = layout.lengths.size() == 2 ? layout.lengths[0] : 1, columns = layout.lengths.back();
  const int pitch = layout.real ? columns / 2 + 1 : columns;
  Complex sum;
  for (int i = 0; i < rows; ++i) {
    const std::int64_t row = member * layout.distance + layout.stride * i * pitch;
    for (int j = 0; j < columns; ++j) {
      const Complex value =
          layout.real ? Complex(data[2 * row + j]) : complex_at(data, row + j * layout.stride);
      sum += value * std::polar(1.0, -2 * pi * (1.0 * i * p / rows + 1.0 * j * q / columns));
    }
  }
  return sum;
}

template <class Real>
void expect_transforms(const backend::FftLayout& layout) {
  constexpr int size = 200;
  const ExecutionSpace space;
  const Numbers given = Dice(1).numbers(2 * size);
  const auto reals = zeros<Real*>(space, "miniapp::test::data", given.size());
  const Unmanaged<Kokkos::complex<Real>*> data(reinterpret_cast<Kokkos::complex<Real>*>(reals.data()), size);
  const backend::Fft<Real> fft(space, layout, data);
  Kokkos::deep_copy(reals, to_device<Real>(given));
  fft.forward(data);
  const Numbers spectrum = to_host(reals);
  fft.backward(data);
  const Numbers back = to_host(reals);

  const int rows = layout.lengths.size() == 2 ? layout.lengths[0] : 1, columns = layout.lengths.back();
  const int pitch = layout.real ? columns / 2 + 1 : columns;
  for (int member = 0; member < layout.count; ++member) {
    for (int n = 0; n < rows * pitch; ++n) {
      const std::int64_t at = member * layout.distance + n * layout.stride;
      const Complex expected = coefficient(layout, given, member, n / pitch, n % pitch);
      ASSERT_LT(std::abs(complex_at(spectrum, at) - expected), tolerance<Real> * columns)
          << member << " " << n;
      if (layout.real && 2 * (n % pitch) >= columns) continue;  // A row of reals ends in padding.
      ASSERT_NEAR(back[2 * at] / (rows * columns), given[2 * at], tolerance<Real>) << member << " " << n;
    }
  }
}

TEST(BackEnd, TransformsLinesAndPlanesInEveryLayout) {
  for (const backend::FftLayout& layout : std::vector<backend::FftLayout>{{{12}, 5, 1, 12},
                                                                          {{7}, 3, 1, 9},
                                                                          {{10}, 6, 6, 1},
                                                                          {{6, 5}, 3, 1, 30},
                                                                          {{5, 8}, 3, 1, 25, true},
                                                                          {{6, 9}, 4, 1, 30, true}}) {
    SCOPED_TRACE(text("a last length of ", layout.lengths.back()));
    expect_transforms<float>(layout);
    expect_transforms<double>(layout);
  }
}

/// The matrices are the tops of taller ones. With a `beta` of zero, c starts as NaN.
template <class Real>
void expect_product(backend::Form form, Real beta) {
  using Number = Kokkos::complex<Real>;
  constexpr int height = 9, m = 5, n = 4, depth = 7, size = 2 * height * height;
  const Numbers a = Dice(1).numbers(size), b = Dice(2).numbers(size),
                c = beta == 0 ? Numbers(size, NAN) : Dice(3).numbers(size);
  const auto on_a = to_device<Real>(a), on_b = to_device<Real>(b), on_c = to_device<Real>(c);
  const auto top = [](const View<Real*>& reals, int rows, int columns) {
    const backend::Columns<Number> whole(reinterpret_cast<Number*>(reals.data()), int{height}, columns);
    return backend::Columns<Number>(Kokkos::subview(whole, std::pair(0, rows), Kokkos::ALL));
  };
  const bool plain = form == backend::Form::plain;
  backend::gemm<Number>(ExecutionSpace(), form, backend::Form::plain, Number(2, -1),
                        plain ? top(on_a, m, depth) : top(on_a, depth, m), top(on_b, depth, n), Number(beta),
                        top(on_c, m, n));
  const Numbers actual = to_host(on_c);
  for (int i = 0; i < m; ++i) {
    for (int j = 0; j < n; ++j) {
      Complex sum = beta == 0 ? 0 : double{beta} * complex_at(c, i + height * j);
      for (int k = 0; k < depth; ++k) {
        const Complex left = complex_at(a, plain ? i + height * k : k + height * i);
        sum += Complex(2, -1) * (form == backend::Form::adjoint ? std::conj(left) : left) *
               complex_at(b, k + height * j);
      }
      ASSERT_LT(std::abs(complex_at(actual, i + height * j) - sum), tolerance<Real>) << i << " " << j;
    }
  }
}

TEST(BackEnd, MultipliesMatricesInEveryForm) {
  for (const backend::Form form : {backend::Form::plain, backend::Form::transposed, backend::Form::adjoint}) {
    SCOPED_TRACE(static_cast<char>(form));
    expect_product<float>(form, 0);
    expect_product<double>(form, 0);
    expect_product<double>(form, 0.5);
  }
}

/// Linear finite elements on a string give tridiagonal matrices. The lower triangles must not be read.
Numbers solve_string(int n, double overlap, Numbers& vectors) {
  Numbers h(std::size_t{1} * n * n), s(h.size());
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < i; ++j) h[i * n + j] = s[i * n + j] = 99;
    h[i * n + i] = 2;
    s[i * n + i] = 4;
    if (i + 1 == n) continue;
    h[i * n + i + 1] = -1;
    s[i * n + i + 1] = overlap;
  }
  const auto on_h = to_device<double>(h), on_s = to_device<double>(s);
  Numbers values = backend::Eigensolver(ExecutionSpace())
                       .solve(View<double**>(on_h.data(), n, n), View<double**>(on_s.data(), n, n));
  vectors = to_host(on_h);
  return values;
}

TEST(BackEnd, FindsTheModesOfAString) {
  constexpr int n = 20;
  Numbers vectors;
  const Numbers values = solve_string(n, 1, vectors);
  ASSERT_EQ(values.size(), n);
  for (int mode = 0; mode < n; ++mode) {
    const double angle = pi * (mode + 1) / (n + 1), mass = 4 + 2 * std::cos(angle);
    EXPECT_NEAR(values[mode], (2 - 2 * std::cos(angle)) / mass, 1e-13);
    const double amplitude = std::copysign(std::sqrt(2 / (mass * (n + 1))), vectors[std::size_t{n} * mode]);
    for (int i = 0; i < n; ++i)
      EXPECT_NEAR(vectors[mode * n + i], amplitude * std::sin(angle * (i + 1)), 1e-12);
  }
}

TEST(BackEnd, GivesNoEigenvaluesIfTheOverlapIsNotDefinite) {
  Numbers vectors;
  EXPECT_TRUE(solve_string(20, 3, vectors).empty());
}

TEST(BackEnd, FindsWhereAWorkspaceOverflows32Bits) {
  const auto in_32_bits = [](int n) {
    return static_cast<std::int32_t>(1 + 6 * n + std::int64_t{2} * n * n);
  };
  EXPECT_EQ(backend::largest_order_with(in_32_bits), 32766);
  // The largest frozen problem has 11,776 orbitals.
  EXPECT_GT(backend::largest_eigenproblem(), 11776);
}

}  // namespace
}  // namespace miniapp::test
