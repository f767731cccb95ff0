#include "dft/occupations.hpp"

#include <cmath>
#include <numeric>

#include "core/arithmetic.hpp"

namespace miniapp::dft {

namespace {

/// Bisection finds the level to the last bit. A NaN among the eigenvalues also ends it.
double fermi_level(const std::vector<double>& eigenvalues, double electrons, double smearing) {
  constexpr double widths_to_empty = 10;  // The function erfc has fallen to 2e-45 there.
  double low = eigenvalues.front() - widths_to_empty * smearing;
  double high = eigenvalues.back() + widths_to_empty * smearing;
  for (double level = (low + high) / 2; low < level && level < high; level = (low + high) / 2) {
    double count = 0;
    for (const double eigenvalue : eigenvalues) count += std::erfc((eigenvalue - level) / smearing);
    (count < electrons ? low : high) = level;
  }
  return high;
}

}  // namespace

Occupations::Occupations(const Model& model, const std::vector<double>& eigenvalues)
    : electrons(model.occupied(), 2.0) {
  if (model.smearing > 0) {
    const double level = fermi_level(eigenvalues, model.electrons(), model.smearing);
    for (std::size_t band = 0; band < electrons.size(); ++band) {
      const double x = (eigenvalues[band] - level) / model.smearing;
      electrons[band] = std::erfc(x);
      entropy_term -= model.smearing / std::sqrt(pi) * std::exp(-x * x);
    }
  }
  band_energy = std::inner_product(electrons.begin(), electrons.end(), eigenvalues.begin(), 0.0);
}

}  // namespace miniapp::dft
