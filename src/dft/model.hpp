#pragma once

// A model is a Kohn-Sham problem at the Gamma point, with no spin. It is in Hartree atomic units.

#include "math/bessel.hpp"
#include "miniapp/structure.hpp"

namespace miniapp::dft {

constexpr int highest_projector_l = 3;

struct Projector {
  int l = 0;
  double strength = 0;
  Table values;  ///< r beta(r)
};

/// A pseudopotential is norm-conserving, and has a radial mesh of its own. Beyond the mesh the local
/// potential is -valence / r.
struct Pseudopotential {
  double valence = 0;
  Table radii;
  Table weights;  ///< An integral over r is the sum of these times the integrand.
  Table local;
  Table density;  ///< The table holds 4 pi r^2 rho of the free atom.
  std::vector<Projector> projectors;
  /// The nonlinear core correction adds this rho to the valence density, in exchange and correlation alone.
  /// It is empty if there is no correction.
  Table core_density = {};

  /// The projectors end at this radius.
  double projector_reach() const;
};

enum class Functional { lda, pbe };
enum class BasisKind { orbitals, plane_waves };

struct Model {
  BasisKind basis = BasisKind::orbitals;
  Structure structure;                            ///< For plane waves, its orbitals are a first guess.
  std::vector<Pseudopotential> pseudopotentials;  ///< per species
  GridShape grid = {};
  double cutoff = 0;  ///< The bands' plane waves have this cutoff, and the density's four times it.
  Functional functional = Functional::pbe;
  int bands = 0;
  double smearing = 0;  ///< This is the width of the Gaussian smearing. With none, the lowest bands are full.

  double electrons() const;
  bool has_core_correction() const;
  /// This many of the lowest bands can hold electrons.
  int occupied() const { return smearing > 0 ? bands : static_cast<int>(electrons() / 2); }
  /// The strengths are listed atom by atom, with 2 l + 1 for each projector.
  std::vector<double> projector_strengths() const;
};

/// `validate` throws InputError, naming the cause, if the model is out of scope.
void validate(const Model& model);

Model replicated(const Model& model, GridShape replicas);

std::vector<Vector3> positions_of(const Structure& structure);

/// LOBPCG's search space has the blocks X, W and P, each with a row per band.
constexpr int lobpcg_blocks = 3;

/// The tuned variants keep the orbitals' values between iterations if that cannot pass 1 GiB.
inline bool caches_orbitals(double orbitals, double points) {
  constexpr double bytes_per_value = sizeof(double), most_cache_bytes = 0x1p30;
  return bytes_per_value * orbitals * points <= most_cache_bytes;
}

/// The trial orbitals are Gaussians as wide as the free atom, with the angular momenta that its electrons
/// need.
Species trial_orbitals(const Pseudopotential& pseudopotential);

/// Fourier transforms keep the harmonic, and turn R(r) into the integral of r^2 j_l(q r) R(r). These tabulate
/// that for q up to `largest`.
Species in_momentum_space(const Species& orbitals, double spacing, double largest);
Species projectors_in_momentum_space(const Pseudopotential& pseudopotential, double spacing, double largest);

/// Such a table needs this many points, with a few to spare for the end of a spline.
inline int table_points(double spacing, double largest) {
  constexpr int spare_points = 12;
  return static_cast<int>(largest / spacing) + spare_points;
}

}  // namespace miniapp::dft
