#pragma once

// These exchange and correlation functionals have no spin. Each function gives an energy per electron.

#include "dft/model.hpp"
#include "math/dual.hpp"

namespace miniapp::dft {

/// A value carries its derivatives in rho and in sigma = |grad rho|^2.
using Xc = Dual<2>;

/// The result is the exchange energy of the uniform gas with Fermi wave number k.
KOKKOS_INLINE_FUNCTION Xc slater_exchange(const Xc& k) { return -3 / (4 * pi) * k; }

/// The fit is from Perdew and Zunger, Phys. Rev. B 23, 5048 (1981).
KOKKOS_INLINE_FUNCTION Xc perdew_zunger_correlation(const Xc& rs) {
  if (rs.value >= 1) return -0.1423 / (1 + 1.0529 * square_root(rs) + 0.3334 * rs);
  return (0.0311 + 0.002 * rs) * logarithm(rs) - 0.048 - 0.0116 * rs;
}

/// The fit is from Perdew and Wang, Phys. Rev. B 45, 13244 (1992).
KOKKOS_INLINE_FUNCTION Xc perdew_wang_correlation(const Xc& rs) {
  constexpr double a = 0.031091;
  const Xc root = square_root(rs);
  const Xc series = root * (7.5957 + root * (3.5876 + root * (1.6382 + 0.49294 * root)));
  return -2 * a * (1 + 0.2137 * rs) * logarithm(1 + 1 / (2 * a * series));
}

/// The gradient correction is from Perdew, Burke and Ernzerhof, Phys. Rev. Lett. 77, 3865 (1996).
KOKKOS_INLINE_FUNCTION Xc pbe_correction(const Xc& rho, const Xc& sigma, const Xc& k, const Xc& correlation) {
  constexpr double kappa = 0.804, mu = 0.2195149727645171;
  constexpr double beta = 0.06672455060314922, gamma = 0.031090690869654895;
  const Xc s2 = sigma / (4 * (k * k * rho * rho));
  const Xc t2 = pi / 4 * (k * s2);
  const Xc at2 = beta / gamma * t2 / (exponential(-1 / gamma * correlation) - 1);
  return slater_exchange(k) * (mu * s2) / (1 + mu / kappa * s2) +
         gamma * logarithm(1 + beta / gamma * t2 * (1 + at2) / (1 + at2 + at2 * at2));
}

/// The result is the energy per volume. As in ABACUS, tiny densities and gradients are skipped, and a
/// negative density has the potential of its magnitude.
KOKKOS_INLINE_FUNCTION Xc exchange_correlation(Functional functional, double density,
                                               double squared_gradient) {
  constexpr double density_threshold = 1e-10;
  constexpr double gga_density_threshold = 1e-6, gga_sigma_threshold = 1e-10;
  constexpr double rs_times_fermi_k = 1.9191582926775128;  // This is the cube root of 9 pi / 4.
  const Xc rho(Kokkos::abs(density), 0);
  if (rho.value <= density_threshold) return 0.0;
  const Xc k = cube_root(3 * pi * pi * rho);
  const Xc rs = rs_times_fermi_k / k;
  const bool pbe = functional == Functional::pbe;
  const Xc correlation = pbe ? perdew_wang_correlation(rs) : perdew_zunger_correlation(rs);
  Xc per_electron = slater_exchange(k) + correlation;
  if (pbe && rho.value > gga_density_threshold && squared_gradient >= gga_sigma_threshold)
    per_electron = per_electron + pbe_correction(rho, Xc(squared_gradient, 1), k, correlation);
  Xc energy = rho * per_electron;
  if (density < 0) energy.value = -energy.value;
  return energy;
}

}  // namespace miniapp::dft
