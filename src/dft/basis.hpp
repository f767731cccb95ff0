#pragma once

#include <functional>

#include "dft/derivatives.hpp"
#include "dft/model.hpp"
#include "dft/slab.hpp"

namespace miniapp::dft {

/// A Measure runs one named part of the work, so that a caller can time it. Parts may nest.
using Measure = std::function<void(const std::string& part, const std::function<void()>& work)>;

/// The effort says how hard an iterative eigensolver tries. A direct one ignores it.
struct Effort {
  int least_steps = 0;
  int most_steps = 0;
  double tolerance = 0;  ///< The tolerance applies to Eigenvalues::error.
};

struct Eigenvalues {
  std::vector<double> values;  ///< Each band has one, and they are in ascending order.
  double error = 0;            ///< This estimates the error of a normalised band.
};

/// A basis holds the bands of a model, in atomic orbitals or in plane waves. The ranks divide them, and
/// make each call together.
class Basis {
 public:
  virtual ~Basis() = default;

  /// Fields are divided in this way.
  virtual const Slab& slab() const = 0;
  virtual Variant variant() const = 0;
  virtual std::int64_t cache_bytes() const { return 0; }
  /// The basis takes up the model's present positions and cell.
  virtual void place_atoms() = 0;

  /// `solve` finds the bands in a local potential.
  virtual Eigenvalues solve(const Field& v, const Effort& effort) = 0;
  /// Each occupied band has an occupation, from 0 to 2.
  virtual void density(const std::vector<double>& occupations, const Field& rho) = 0;

  // These must be called after `density`.

  /// The bare energy is the kinetic plus the non-local energy.
  virtual double bare_energy() = 0;
  /// The derivatives are those of the band energy, less what Potential::add_derivatives adds.
  virtual void add_derivatives(const Field& v, const Field& rho, Derivatives& derivatives) = 0;
};

/// These keep a reference to the model.
std::unique_ptr<Basis> make_orbital_basis(const Context& context, const Model& model, Variant variant,
                                          const Measure& measure);
std::unique_ptr<Basis> make_plane_wave_basis(const Context& context, const Model& model, Variant variant,
                                             const Measure& measure, int band_group_ranks);

/// A trial has the plan that a basis would make of its kernel family, and nothing else. So a caller can try
/// launch parameters without setting up a whole solver for each.
struct KernelTrial {
  Variant variant;
  std::function<void()> launch;  ///< It launches the kernels of an iteration once, on zeros.
};

KernelTrial try_orbital_kernels(const Context& context, const Model& model, Variant variant);
KernelTrial try_plane_wave_kernels(const Context& context, const Model& model, Variant variant,
                                   int band_group_ranks);

}  // namespace miniapp::dft
