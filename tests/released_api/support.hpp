#pragma once

// These helpers count the checks, and copy between host and device. The program has no kernels of its own.

#include <miniapp/context.hpp>

#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <numbers>
#include <string>
#include <type_traits>
#include <vector>

namespace released {

void check_constraints();
void check_context();
void check_covariant_derivative();
void check_grid_integration();
void check_local_hamiltonian();
void check_reduction();

using miniapp::Variant;
using miniapp::View;
using Complex = std::complex<double>;
using Numbers = std::vector<double>;

constexpr double pi = std::numbers::pi;
/// A virial or a stress holds xx, xy, xz, yy, yz and zz.
constexpr int tensor_components = 6;
constexpr std::array all_variants{Variant::best, Variant::parent, Variant::portable, Variant::cuda};

/// This error is allowed where rounding is its only cause.
template <class Real>
constexpr double rounding = std::is_same_v<Real, float> ? 1e-4 : 1e-11;

inline int checks = 0;
inline int failures = 0;
/// A failure names this as the case in hand.
inline std::string subject;

inline std::string name_of(Variant variant) {
  switch (variant) {
    case Variant::best: return "best";
    case Variant::parent: return "parent";
    case Variant::portable: return "portable";
    case Variant::cuda: return "cuda";
  }
  return "unknown";
}

template <class Real>
std::string name_of(const std::string& family, Variant variant) {
  return family + (std::is_same_v<Real, float> ? ", float, " : ", double, ") + name_of(variant);
}

inline void expect(bool holds, const std::string& what) {
  ++checks;
  if (holds) return;
  ++failures;
  std::printf("FAIL (%s): %s\n", subject.c_str(), what.c_str());
}

/// The tolerance is relative to the largest expected value. A NaN fails.
inline void expect_near(const Numbers& found, const Numbers& expected, double tolerance,
                        const std::string& what) {
  if (found.size() != expected.size() || found.empty()) return expect(false, what + " has the wrong size");
  double largest = 0;
  for (const double value : expected) largest = std::fmax(largest, std::abs(value));
  std::size_t i = 0;
  while (i < found.size() && std::abs(found[i] - expected[i]) <= tolerance * largest) ++i;
  expect(i == found.size(), what);
  if (i < found.size()) std::printf("  element %zu is %.12g, not %.12g\n", i, found[i], expected[i]);
}

template <class Error, class Call>
void expect_throw(const Call& call, const std::string& what) {
  bool thrown = false;
  try {
    call();
  } catch (const Error&) {
    thrown = true;
  }
  expect(thrown, what + " is refused");
}

/// Every family has `parent` and `portable`. A request for another may be met by `portable`.
inline void expect_variant(Variant asked, Variant used) {
  const bool exact = asked == Variant::parent || asked == Variant::portable;
  expect(exact ? used == asked : used == Variant::portable || used == Variant::cuda,
         "the plan's variant is " + name_of(used));
}

/// Gives the context of one of two ranks that exchange nothing.
inline miniapp::Context one_of_two(int rank) { return {miniapp::ExecutionSpace(), {rank, 2}}; }

/// Copies values into a view, in the order of its memory.
template <class Target, class T>
void fill(const Target& view, const std::vector<T>& values) {
  const auto mirror = Kokkos::create_mirror_view(view);
  for (std::size_t i = 0; i < view.size(); ++i)
    mirror.data()[i] = static_cast<typename Target::value_type>(values.at(i));
  Kokkos::deep_copy(view, mirror);
}

template <class DataType, class T, class... Extents>
View<DataType> upload(const std::vector<T>& values, Extents... extents) {
  const View<DataType> view("released::values", extents...);
  fill(view, values);
  return view;
}

template <class Source>
auto download(const Source& view) {
  Kokkos::fence();
  const auto mirror = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  return std::vector<typename Source::non_const_value_type>(mirror.data(), mirror.data() + mirror.size());
}

template <class T>
void append(Numbers& numbers, T value) {
  if constexpr (std::is_arithmetic_v<T>) {
    numbers.push_back(static_cast<double>(value));
  } else {
    numbers.push_back(value.real());
    numbers.push_back(value.imag());
  }
}

/// Gives a view's elements in the order of its memory. A complex element gives two numbers.
template <class Source>
Numbers numbers_of(const Source& view) {
  Numbers numbers;
  for (const auto& value : download(view)) append(numbers, value);
  return numbers;
}

}  // namespace released
