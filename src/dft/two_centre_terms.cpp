// With f(q) Y the Fourier transform of a function, and its partner displaced by d, the overlap is
//   8 sum over L, M of i^(l1 - l2 - L) Gaunt(l1 m1, l2 m2, L M) Y_LM(d / |d|) I_L,
// where I_L is the integral of q^2 f1 f2 j_L(q |d|).

#include "dft/two_centre_terms.hpp"

#include <algorithm>

#include "math/harmonic_recurrence.hpp"
#include "math/structure.hpp"

namespace miniapp::dft {

namespace {

constexpr double largest_momentum = 100;

/// A Gaunt coefficient is the integral of three harmonics over the sphere. Fejer's rule in the polar angle
/// makes it exact to degree order - 1.
class Gaunt {
 public:
  Gaunt() {
    for (int i = 0; i < order; ++i) {
      const double polar = pi * (i + 0.5) / order;
      double weight = 1;
      for (int j = 1; j <= order / 2; ++j) weight -= 2 * std::cos(2 * j * polar) / (4 * j * j - 1);
      for (int j = 0; j < order; ++j) {
        const double azimuth = 2 * pi * j / order;
        Node& node = m_nodes.emplace_back(Node{4 * pi * weight / (order * order), {}});
        solid_harmonics(std::sin(polar) * std::cos(azimuth), std::sin(polar) * std::sin(azimuth),
                        std::cos(polar), 2 * highest_l, node.y.data());
      }
    }
  }

  double operator()(int a, int b, int c) const {
    double sum = 0;
    for (const auto& [weight, y] : m_nodes) sum += weight * y[a] * y[b] * y[c];
    return sum;
  }

 private:
  static constexpr int order = 4 * highest_l + 2;
  struct Node {
    double weight;
    std::array<double, (2 * highest_l + 1) * (2 * highest_l + 1)> y;
  };
  std::vector<Node> m_nodes;
};

/// `add_terms` appends the terms of two shells and one L. `first` has their first row and column, and the
/// radial function.
void add_terms(std::vector<TwoCentreTerm>& terms, const TwoCentreTerm& first, int l1, int l2, int l) {
  constexpr double negligible_factor = 1e-10;
  static const Gaunt gaunt;
  const double sign = (l1 - l2 - l) % 4 == 0 ? 1 : -1;
  for (int m1 = 0; m1 <= 2 * l1; ++m1) {
    for (int m2 = 0; m2 <= 2 * l2; ++m2) {
      for (int harmonic = l * l; harmonic <= l * l + 2 * l; ++harmonic) {
        const double factor = 8 * sign * gaunt(l1 * l1 + m1, l2 * l2 + m2, harmonic);
        if (std::abs(factor) > negligible_factor)
          terms.push_back({first.row + m1, first.column + m2, first.radial, harmonic, factor});
      }
    }
  }
}

double longest_reach(const std::vector<Shells>& species) {
  return std::ranges::max_element(species, {}, &Shells::reach)->reach;
}

}  // namespace

ModelShells::ModelShells(const Model& model) {
  double reach = 0;
  for (std::size_t s = 0; s < model.pseudopotentials.size(); ++s)
    reach =
        std::max({reach, model.structure.species[s].cutoff(), model.pseudopotentials[s].projector_reach()});
  // The integrands hold no wave faster than cos(4 reach q), so a plain sum on this mesh is exact.
  constexpr double spacing_times_reach = 1.5;
  const double spacing = spacing_times_reach / reach;
  for (std::size_t s = 0; s < model.pseudopotentials.size(); ++s) {
    const Species& species = model.structure.species[s];
    const Pseudopotential& pseudopotential = model.pseudopotentials[s];
    orbitals.push_back({in_momentum_space(species, spacing, largest_momentum), species.cutoff()});
    projectors.push_back({projectors_in_momentum_space(pseudopotential, spacing, largest_momentum),
                          pseudopotential.projector_reach()});
  }
}

TwoCentreTerms::TwoCentreTerms(const std::vector<Shells>& left, const std::vector<Shells>& right,
                               Operator between) {
  const Species& any = left.front().transform;
  Table momenta(any.functions.front().values.size()), weights = momenta;
  for (std::size_t i = 0; i < momenta.size(); ++i) {
    const double q = momenta[i] = static_cast<double>(i) * any.spacing;
    weights[i] = any.spacing * q * q * (between == Operator::kinetic ? q * q / 2 : 1);
  }

  // Each radial function is first its integrand.
  const auto add_shells = [&](const RadialFunction& a, const RadialFunction& b, int row, int column) {
    Table integrand = weights;
    for (std::size_t i = 0; i < weights.size(); ++i) integrand[i] *= a.values[i] * b.values[i];
    for (int l = std::abs(a.l - b.l); l <= a.l + b.l; l += 2) {
      add_terms(terms, {row, column, static_cast<int>(radials.size()), 0, 0}, a.l, b.l, l);
      radials.push_back({l, integrand});
      highest = std::max(highest, l);
    }
  };
  for (const Shells& first : left) {
    for (const Shells& second : right) {
      for (int row = 0; const RadialFunction& a : first.transform.functions) {
        for (int column = 0; const RadialFunction& b : second.transform.functions) {
          add_shells(a, b, row, column);
          column += 2 * b.l + 1;
        }
        row += 2 * a.l + 1;
      }
      first_term.push_back(static_cast<int>(terms.size()));
    }
  }

  const int points = table_points(spacing, longest_reach(left) + longest_reach(right));
  for (int l = 0; l <= highest; ++l) {
    std::vector<Table> tables;
    for (const RadialFunction& radial : radials) {
      if (radial.l == l) tables.push_back(radial.values);
    }
    tables = bessel_sums(l, momenta, tables, spacing, points);
    for (auto table = tables.begin(); RadialFunction & radial : radials) {
      if (radial.l == l) radial.values = std::move(*table++);
    }
  }
}

}  // namespace miniapp::dft
