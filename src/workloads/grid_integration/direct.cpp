#include "workloads/grid_integration/direct.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/arithmetic.hpp"
#include "math/lattice.hpp"

namespace miniapp::direct {

double polar_factor(int l, int m, double theta) {
  const auto factorial = [](int n) {
    double product = 1;
    for (int i = 2; i <= n; ++i) product *= i;
    return product;
  };
  // Rodrigues's formula gives the derivative of order m of the Legendre polynomial, in powers of cos(theta).
  const double cosine = std::cos(theta);
  double derivative = 0;
  for (int k = 0; 2 * k <= l - m; ++k) {
    derivative += (k % 2 == 0 ? 1 : -1) * factorial(2 * l - 2 * k) * std::pow(cosine, l - m - 2 * k) /
                  (factorial(k) * factorial(l - k) * factorial(l - m - 2 * k));
  }
  const double norm = std::sqrt((2 * l + 1) / (4 * pi) * factorial(l - m) / factorial(l + m));
  return norm * std::pow(-std::sin(theta), m) * std::ldexp(derivative, -l);
}

Orbitals::Orbitals(const Structure& structure, Sampling sampling)
    : m_structure(structure), m_sampling(sampling), m_dual(dual(structure.cell)) {
  for (const Species& species : structure.species) {
    auto& shells = m_shells.emplace_back();
    for (const auto& [l, values] : species.functions) {
      for (int k = 0; k <= 2 * l; ++k)
        shells.push_back({radial_spline(values, species.spacing, l), l, k % 2 == 1 ? (k + 1) / 2 : -k / 2});
    }
  }
}

double Orbitals::single_image(int species, int n, const Vector3& d) const {
  const auto& [spline, l, m] = m_shells[species][n];
  const double r = norm(d);
  const double radial = evaluate(spline, r / m_structure.species[species].spacing) * std::pow(r, l);
  if (radial == 0) return 0;
  const double polar = polar_factor(l, std::abs(m), std::atan2(std::hypot(d[0], d[1]), d[2]));
  if (m == 0) return radial * polar;
  const double azimuth = std::abs(m) * std::atan2(d[1], d[0]);
  return radial * polar * std::sqrt(2.0) * (m > 0 ? std::cos(azimuth) : std::sin(azimuth));
}

template <class Visit>
void Orbitals::for_each_image(int atom, const Vector3& r, const Visit& visit) const {
  const auto& [species, position] = m_structure.atoms[atom];
  const double cutoff = m_structure.species[species].cutoff();
  const Vector3 fraction = project(m_dual, r - position);
  const auto first = [&](int a) {
    return static_cast<int>(std::ceil(fraction[a] - cutoff * norm(m_dual[a])));
  };
  const auto last = [&](int a) {
    return static_cast<int>(std::floor(fraction[a] + cutoff * norm(m_dual[a])));
  };
  for (int i = first(0); i <= last(0); ++i) {
    for (int j = first(1); j <= last(1); ++j) {
      for (int k = first(2); k <= last(2); ++k) {
        const Vector3 d = r - position - combine(GridShape{i, j, k}, m_structure.cell);
        if (norm(d) < cutoff) visit(GridShape{i, j, k}, d);
      }
    }
  }
}

double Orbitals::value(int atom, int n, const Vector3& r) const {
  double sum = 0;
  for_each_image(atom, r, [&](GridShape, const Vector3& d) {
    sum += single_image(m_structure.atoms[atom].species, n, d);
  });
  return sum;
}

double Orbitals::quadratic_form(const Matrix& d, const Vector3& r,
                                const std::function<double(int, int, const Vector3&)>& component) const {
  struct Term {
    std::int64_t orbital;
    GridShape cell;
    double value;
  };
  std::vector<Term> terms;
  std::int64_t index = 0;
  for (int atom = 0; atom < std::ssize(m_structure.atoms); ++atom) {
    const int species = m_structure.atoms[atom].species;
    for (int n = 0; n < std::ssize(m_shells[species]); ++n, ++index) {
      for_each_image(atom, r, [&](GridShape cell, const Vector3& displacement) {
        if (m_sampling == Sampling::multi_k)
          terms.push_back({index, cell, 0});
        else if (terms.empty() || terms.back().orbital != index)
          terms.push_back({index, {}, 0});
        terms.back().value += component(species, n, displacement);
      });
    }
  }
  double sum = 0;
  for (const auto& [i, from, p] : terms) {
    for (const auto& [j, to, q] : terms)
      sum += d(i, j, {to[0] - from[0], to[1] - from[1], to[2] - from[2]}) * p * q;
  }
  return sum;
}

double Orbitals::density(const Matrix& d, const Vector3& r) const {
  return quadratic_form(d, r, std::bind_front(&Orbitals::single_image, this));
}

double Orbitals::kinetic_density(const Matrix& d, const Vector3& r) const {
  constexpr double h = 1e-6;  // The central differences take this step, in bohr.
  double sum = 0;
  // The step is added to each image's displacement, so that it keeps its digits however far the atom is from
  // the origin.
  for (const Vector3& step : Cell{{{h, 0, 0}, {0, h, 0}, {0, 0, h}}}) {
    sum += quadratic_form(d, r, [&](int species, int n, const Vector3& at) {
      return (single_image(species, n, at + step) - single_image(species, n, at - step)) / (2 * h);
    });
  }
  return sum;
}

double Orbitals::potential_element(int a, int m, int b, int n, GridShape cell, const GridPoints& points,
                                   const std::function<double(std::int64_t)>& potential) const {
  const Atom& atom = m_structure.atoms[a];
  const double cutoff = m_structure.species[atom.species].cutoff();
  // In a thin cell many images of atom a meet each point, and the sum over atom b's is made only once.
  const bool thin = std::ranges::max(reach_in_steps(m_dual, cutoff)) > 1;
  std::unordered_map<std::int64_t, double> known;
  const auto other_at = [&](std::int64_t index, const Vector3& r) {
    if (m_sampling == Sampling::multi_k) {
      const auto& [species, position] = m_structure.atoms[b];
      return single_image(species, n, r - position - combine(cell, m_structure.cell));
    }
    if (!thin) return value(b, n, r);
    const auto [entry, is_new] = known.try_emplace(index);
    if (is_new) entry->second = value(b, n, r);
    return entry->second;
  };
  double sum = 0;
  for_each_point_near(m_structure.cell, points, atom.position, cutoff,
                      [&](std::int64_t index, const Vector3& d) {
                        const double other = other_at(index, atom.position + d);
                        if (other != 0) sum += single_image(atom.species, m, d) * potential(index) * other;
                      });
  return sum * volume(m_structure.cell) / static_cast<double>(point_count(points.grid));
}

}  // namespace miniapp::direct
