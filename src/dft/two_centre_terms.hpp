#pragma once

#include "dft/model.hpp"

namespace miniapp::dft {

/// The shells are the functions on the atoms of one species.
struct Shells {
  Species transform;  ///< The functions are tabulated in momentum space.
  double reach;       ///< They end at this radius in real space.
};

/// The orbitals and the projectors of all species share one mesh of momenta.
struct ModelShells {
  explicit ModelShells(const Model& model);

  std::vector<Shells> orbitals, projectors;
};

/// An integral over two atoms' functions is a sum of terms, each a radial function of their distance times a
/// solid harmonic of their displacement.
struct TwoCentreTerm {
  int row, column;  ///< These count among the two atoms' functions.
  int radial;
  int harmonic;
  double factor;
};

struct TwoCentreTerms {
  enum class Operator { overlap, kinetic };
  static constexpr double spacing = 0.01;

  TwoCentreTerms(const std::vector<Shells>& left, const std::vector<Shells>& right, Operator between);

  std::vector<RadialFunction> radials;
  std::vector<TwoCentreTerm> terms;  ///< Terms with the same radial function lie together.
  /// Each pair of a left and a right species has an entry, and the number of terms follows.
  std::vector<int> first_term{0};
  int highest = 0;  ///< No harmonic has a higher l.
};

}  // namespace miniapp::dft
