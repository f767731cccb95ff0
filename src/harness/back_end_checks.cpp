#include "harness/back_end_checks.hpp"

#include <complex>
#include <numeric>

#include "backends/dense.hpp"
#include "backends/device.hpp"
#include "backends/eigensolver.hpp"
#include "backends/fft_strides.hpp"
#include "backends/sub_group.hpp"

namespace miniapp::harness {

namespace {

using Complex = std::complex<double>;
using Values = std::vector<double>;
using Invoke = std::function<void(const std::function<void()>& call)>;

Values seeded(std::uint64_t seed, int count) {
  Values values(count);
  for (int i = 0; i < count; ++i) values[i] = Random{seed}.uniform(i);
  return values;
}

template <class Real>
View<Real*> to_device(const Values& values) {
  return upload(ExecutionSpace(), "miniapp::back_end::values", converted<Real>(values));
}

template <class Real>
Values to_host(const View<Real*>& values) {
  return converted<double>(download(ExecutionSpace(), values));
}

/// Each team reverses its part of an array through scratch memory.
void reverse_parts(const View<double*>& values, int length) {
  Kokkos::parallel_for(
      "miniapp::back_end::scratch",
      teams(ExecutionSpace(), values.extent_int(0) / length, length)
          .set_scratch_size(0, Kokkos::PerTeam(scratch_bytes<double>(length))),
      KOKKOS_LAMBDA(const Team& team) {
        double* const scratch = take_scratch<double>(team, length);
        double* const own = &values(team.league_rank() * length);
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, length), [&](int i) { scratch[i] = own[i]; });
        team.team_barrier();
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, length),
                             [&](int i) { own[i] = scratch[length - 1 - i]; });
      });
}

double scratch_error(const Invoke& invoke) {
  constexpr int parts = 5, length = 256;
  Values expected = seeded(1, parts * length);
  const auto values = to_device<double>(expected);
  invoke([&] { reverse_parts(values, length); });
  for (auto first = expected.begin(); first != expected.end(); first += length)
    std::reverse(first, first + length);
  return absolute_error(to_host(values), expected);
}

/// Each team sums all the values with a vector of threads, and adds that to the total.
void sum_in_vectors(const View<double*>& values, int team_count, int vector_length,
                    const View<double*>& total) {
  Kokkos::parallel_for(
      "miniapp::back_end::vectors", TeamPolicy(ExecutionSpace(), team_count, 1, vector_length),
      KOKKOS_LAMBDA(const Team& team) {
        double sum = 0;
        Kokkos::parallel_reduce(
            Kokkos::ThreadVectorRange(team, values.extent_int(0)),
            [&](int i, double& partial) { partial += values(i); }, sum);
        Kokkos::single(Kokkos::PerThread(team), [&] { Kokkos::atomic_add(total.data(), sum); });
      });
}

double vector_error(const Invoke& invoke) {
  constexpr int count = 201, team_count = 100;
  Values whole(count), totals;
  std::iota(whole.begin(), whole.end(), 1);
  const auto values = to_device<double>(whole);
  for (int length = 1; length <= backend::longest_vector(); length *= 2) {
    const auto total = to_device<double>({0});
    invoke([&] { sum_in_vectors(values, team_count, length, total); });
    totals.push_back(to_host(total).front());
  }
  return absolute_error(totals, Values{team_count * count * (count + 1) / 2.0});
}

/// A line is a plane of one row.
int rows_of(const backend::FftLayout& layout) { return layout.lengths.size() == 2 ? layout.lengths[0] : 1; }

/// The result is element (p, q) of the forward transform of the data from complex number `first` on.
Complex coefficient(const backend::FftLayout& layout, const Values& data, std::int64_t first, int p, int q) {
  const int rows = rows_of(layout), columns = layout.lengths.back();
  Complex sum;
  for (int i = 0; i < rows; ++i) {
    const double* row = &data[2 * (first + layout.stride * i * backend::last_axis(layout))];
    for (int j = 0; j < columns; ++j) {
      const std::int64_t at = 2 * layout.stride * j;
      sum += (layout.real ? Complex(row[j]) : Complex(row[at], row[at + 1])) *
             std::polar(1.0, -2 * pi * (1.0 * i * p / rows + 1.0 * j * q / columns));
    }
  }
  return sum;
}

/// The forward transform is summed directly, and the backward one must give the data again.
template <class Real>
double transform_error(const Invoke& invoke, const std::vector<backend::FftLayout>& layouts) {
  constexpr int size = 200;
  const Values given = seeded(1, 2 * size);
  Values actual, expected;
  for (const backend::FftLayout& layout : layouts) {
    const auto reals = to_device<Real>(given);
    const Unmanaged<Kokkos::complex<Real>*> data(reinterpret_cast<Kokkos::complex<Real>*>(reals.data()),
                                                 size);
    const backend::Fft<Real> fft(ExecutionSpace(), layout, data);
    Kokkos::deep_copy(reals, to_device<Real>(given));  // Planning may have overwritten them.
    invoke([&] { fft.forward(data); });
    const Values spectrum = to_host(reals);
    invoke([&] { fft.backward(data); });
    const Values back = to_host(reals);

    const int rows = rows_of(layout), columns = layout.lengths.back();
    const auto pitch = static_cast<int>(backend::last_axis(layout));
    for (int member = 0; member < layout.count; ++member) {
      const std::int64_t first = member * layout.distance;
      for (int n = 0; n < rows * pitch; ++n) {
        const Complex direct = coefficient(layout, given, first, n / pitch, n % pitch);
        for (int part = 0; part < 2; ++part) {
          const std::int64_t at = 2 * (first + n * layout.stride) + part;
          actual.push_back(spectrum[at] / columns);
          expected.push_back((part == 0 ? direct.real() : direct.imag()) / columns);
          if (layout.real && 2 * (n % pitch) + part >= columns) continue;  // A row of reals ends in padding.
          actual.push_back(back[at] / (rows * columns));
          expected.push_back(given[at]);
        }
      }
    }
  }
  return absolute_error(actual, expected);
}

/// The matrices are the tops of taller ones, and Number has one or two Reals. With a beta of zero, c starts
/// as NaN.
template <class Number, class Real>
double product_error(const Invoke& invoke) {
  using backend::Form;
  constexpr int parts = sizeof(Number) == sizeof(Real) ? 1 : 2;
  constexpr int height = 9, m = 5, n = 4, depth = 7, size = parts * height * height;
  const auto element = [](const Values& reals, int i, int j) {
    const int at = parts * (i + height * j);
    return Complex(reals[at], parts == 2 ? reals[at + 1] : 0);
  };
  const auto top = [](const View<Real*>& reals, int rows, int columns) {
    const backend::Columns<Number> whole(reinterpret_cast<Number*>(reals.data()), int{height}, columns);
    return backend::Columns<Number>(Kokkos::subview(whole, std::pair(0, rows), Kokkos::ALL));
  };
  const Values a = seeded(1, size), b = seeded(2, size);
  const auto on_a = to_device<Real>(a), on_b = to_device<Real>(b);
  const auto error_of = [&](Form form, double beta) {
    const bool plain = form == Form::plain;
    const Values c = beta == 0 ? Values(size, NAN) : seeded(3, size);
    const auto on_c = to_device<Real>(c);
    invoke([&] {
      backend::gemm<Number>(ExecutionSpace(), form, Form::plain, Number(2),
                            plain ? top(on_a, m, depth) : top(on_a, depth, m), top(on_b, depth, n),
                            Number(beta), top(on_c, m, n));
    });
    const Values actual = to_host(on_c);
    Values misses;
    for (int i = 0; i < m; ++i) {
      for (int j = 0; j < n; ++j) {
        Complex sum = beta == 0 ? 0 : beta * element(c, i, j);
        for (int k = 0; k < depth; ++k) {
          const Complex left = plain ? element(a, i, k) : element(a, k, i);
          sum += 2.0 * (form == Form::adjoint ? std::conj(left) : left) * element(b, k, j);
        }
        misses.push_back(std::abs(element(actual, i, j) - sum));
      }
    }
    return largest_magnitude(misses);
  };
  Values errors;
  for (const Form form : {Form::plain, Form::transposed, Form::adjoint}) {
    for (const double beta : {0.0, 0.5}) errors.push_back(error_of(form, beta));
  }
  return largest_magnitude(errors);
}

constexpr int string_nodes = 20, string_modes = 17;

/// Linear finite elements on a string give tridiagonal matrices. The result is the lowest eigenvalues and
/// then their eigenvectors, or nothing if there are no eigenvalues.
Values solve_string(const Invoke& invoke, double overlap) {
  constexpr int n = string_nodes, elements = n * n;
  constexpr double never_read = 99;
  Values h(elements), s(elements), values(string_modes);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < i; ++j) h[i * n + j] = s[i * n + j] = never_read;
    h[i * n + i] = 2;
    s[i * n + i] = 4;
    if (i + 1 == n) continue;
    h[i * n + i + 1] = -1;
    s[i * n + i + 1] = overlap;
  }
  const auto on_h = to_device<double>(h), on_s = to_device<double>(s);
  const View<double**> stiffness(on_h.data(), n, n), mass(on_s.data(), n, n);
  invoke([&] {
    const backend::Eigensolver solver{ExecutionSpace()};
    values = solver.factor(mass) ? solver.solve(stiffness, mass, string_modes) : Values();
  });
  if (!values.empty()) std::copy_n(to_host(on_h).begin(), string_modes * n, std::back_inserter(values));
  return values;
}

double eigenproblem_error(const Invoke& invoke) {
  constexpr int n = string_nodes;
  const Values actual = solve_string(invoke, 1);
  Values expected(string_modes * (1 + n));
  if (actual.size() != expected.size()) return INFINITY;
  for (int mode = 0; mode < string_modes; ++mode) {
    const double angle = pi * (mode + 1) / (n + 1), mass = 4 + 2 * std::cos(angle);
    const int first = string_modes + mode * n;
    const double amplitude = std::copysign(std::sqrt(2 / (mass * (n + 1))), actual[first]);
    expected[mode] = (2 - 2 * std::cos(angle)) / mass;
    for (int i = 0; i < n; ++i) expected[first + i] = amplitude * std::sin(angle * (i + 1));
  }
  return absolute_error(actual, expected);
}

double indefinite_overlap_error(const Invoke& invoke) { return solve_string(invoke, 3).empty() ? 0 : 1; }

double device_facts_error(const Invoke& invoke) {
  backend::Capacity memory;
  std::string name;
  invoke([&] {
    memory = backend::device_memory();
    name = backend::device_name();
  });
  return !name.empty() && memory.available > 0 && memory.available <= memory.total ? 0 : 1;
}

}  // namespace

std::vector<BackEndCheck> back_end_checks(const Settings& settings) {
  std::vector<BackEndCheck> checks;
  const auto add = [&](const std::string& name, double tolerance,
                       const std::function<double(const Invoke&)>& error) {
    checks.push_back({name, tolerance,
                      [&settings, name, error] { return error(std::bind_front(settings.invoke, name)); }});
  };
  add("the device's name and memory", 0, device_facts_error);
  add("scratch memory and barriers", 0, scratch_error);
  add(text("atomics, and vectors of up to ", backend::longest_vector()), 0, vector_error);

  const std::vector<std::pair<const char*, std::vector<backend::FftLayout>>> batches{
      {"lines", {{{12}, 5, 1, 12}, {{7}, 3, 1, 9}}},
      {"strided lines", {{{10}, 6, 6, 1}}},
      {"planes", {{{6, 5}, 3, 1, 30}}},
      {"real planes", {{{5, 8}, 3, 1, 25, true}, {{6, 9}, 4, 1, 30, true}}}};
  const auto add_in = [&]<class Real>(Real tolerance, const char* precision) {
    for (const auto& batch : batches) {
      add(text("transforms of ", batch.first, ", ", precision), tolerance,
          [layouts = batch.second](const Invoke& invoke) { return transform_error<Real>(invoke, layouts); });
    }
    add(text("real matrix products, ", precision), tolerance, product_error<Real, Real>);
    add(text("complex matrix products, ", precision), tolerance, product_error<Kokkos::complex<Real>, Real>);
  };
  constexpr double double_tolerance = 1e-13;
  constexpr float single_tolerance = 1e-5;
  add_in(double_tolerance, "double");
  add_in(single_tolerance, "single");
  add("the generalised eigenproblem", double_tolerance, eigenproblem_error);
  add("an overlap that is not definite", 0, indefinite_overlap_error);
  return checks;
}

}  // namespace miniapp::harness
