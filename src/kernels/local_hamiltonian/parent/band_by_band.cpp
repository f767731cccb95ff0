// SIRIUS's algorithm takes one band at a time, with separate kernels to multiply on the grid and to
// accumulate.

#include "kernels/local_hamiltonian/parent/sphere_transform.hpp"

namespace miniapp::local {

namespace {

template <class Real>
class ParentEngine final : public Engine<Real> {
  using Complex = Kokkos::complex<Real>;

 public:
  ParentEngine(const Context& context, const PlaneWaves& waves)
      : m_space(context.space),
        m_grid(waves.grid()),
        m_real(waves.real()),
        m_transform(context, waves),
        m_band(allocate<Complex*>(m_space, "miniapp::local_hamiltonian::band", waves.size())),
        m_saved(allocate<Complex*>(m_space, "miniapp::local_hamiltonian::saved",
                                   m_real ? 0 : m_transform.on_grid().size())) {}

  Variant variant() const override { return Variant::parent; }

  void convolve(Values<Real> field, Term<Real> term, Bands<Real> bands) override {
    clear(bands);
    for (int b = 0; b < bands.count(); ++b) {
      const auto band = bands.part(b, 1);
      m_transform.backward(flat(band.in));
      multiply(field);
      accumulate(term, band);
    }
  }

  void spinors(SpinFields<Real> fields, Values<Real> kinetic, Bands<Real> bands) override {
    clear(bands);
    for (int b = 0; b < bands.count(); ++b) {
      const auto band = bands.part(b, 1);
      const Real spin = b % 2 == 0 ? Real(1) : Real(-1);
      m_transform.backward(flat(band.in));
      Kokkos::deep_copy(m_space, m_saved, m_transform.on_grid());
      multiply(fields.v, fields.bz, spin);
      accumulate({.kinetic = kinetic}, band);
      multiply_saved(fields.bx, fields.by, spin);
      accumulate({}, bands.part(b ^ 1, 1));
    }
  }

  void interstitial(InterstitialFields<Real> fields, Bands<Real> bands, BandRows<Real> overlap) override {
    clear(bands);
    for (int b = 0; b < bands.count(); ++b) {
      const auto band = bands.part(b, 1);
      m_transform.backward(flat(band.in));
      Kokkos::deep_copy(m_space, m_saved, m_transform.on_grid());
      multiply(fields.step);
      m_transform.forward(flat(some_rows(overlap, b, 1)));
      multiply_saved(fields.step_times_v, {}, 0);
      accumulate({}, band);
      for (Values<Real> momentum : fields.momenta) {
        differentiate(momentum, band);
        m_transform.backward(m_band);
        multiply(fields.inverse_mass);
        accumulate({.momentum = momentum}, band);
      }
    }
  }

  void add_density(Values<Real> occupations, Real scale, Bands<Real> bands, Unmanaged<Real*> rho) override {
    for (int b = 0; b < bands.count(); ++b) {
      m_transform.backward(flat(bands.part(b, 1).in));
      add_square(occupations, b, scale, rho);
    }
  }

  // The kernels below are public because a device compiler may allow no lambdas in private functions.

  /// The grid is multiplied by field + sign other.
  void multiply(Values<Real> field, Values<Real> other = {}, Real sign = 0) const {
    Complex* on_grid = m_transform.on_grid().data();
    const int n = m_grid[2], row = m_transform.row();
    const bool real = m_real;
    for_each_in_rows(
        "miniapp::local_hamiltonian::parent::multiply", m_space, lines(), n,
        KOKKOS_LAMBDA(std::int64_t line, int k) {
          const Real factor =
              other.size() > 0 ? field[line * n + k] + sign * other[line * n + k] : field[line * n + k];
          if (real) {
            reinterpret_cast<Real*>(on_grid + line * row)[k] *= factor;
          } else {
            on_grid[line * row + k] *= factor;
          }
        });
  }

  /// The grid receives the saved band times x + i sign y.
  void multiply_saved(Values<Real> x, Values<Real> y, Real sign) const {
    const auto on_grid = m_transform.on_grid();
    const auto saved = m_saved;
    Kokkos::parallel_for(
        "miniapp::local_hamiltonian::parent::multiply_saved", RangePolicy(m_space, 0, on_grid.size()),
        KOKKOS_LAMBDA(std::int64_t i) {
          on_grid(i) = saved(i) * Complex(x[i], y.size() > 0 ? sign * y[i] : 0);
        });
  }

  void differentiate(Values<Real> momentum, Bands<Real> band) const {
    const auto gradient = m_band;
    Kokkos::parallel_for(
        "miniapp::local_hamiltonian::parent::differentiate", RangePolicy(m_space, 0, gradient.size()),
        KOKKOS_LAMBDA(std::int64_t g) { gradient(g) = momentum[g] * band.in(0, g); });
  }

  /// `accumulate` transforms the grid forward, and adds it to a band's output.
  void accumulate(Term<Real> term, Bands<Real> band) const {
    const auto transformed = m_band;
    m_transform.forward(transformed);
    Kokkos::parallel_for(
        "miniapp::local_hamiltonian::parent::accumulate", RangePolicy(m_space, 0, band.waves()),
        KOKKOS_LAMBDA(std::int64_t g) {
          Complex sum = term.momentum.size() > 0 ? term.momentum[g] / 2 * transformed(g) : transformed(g);
          if (term.kinetic.size() > 0) sum += term.kinetic[g] * band.in(0, g);
          band.out(0, g) += sum;
        });
  }

  void add_square(Values<Real> occupations, int band, Real scale, Unmanaged<Real*> rho) const {
    const Complex* on_grid = m_transform.on_grid().data();
    const int n = m_grid[2], row = m_transform.row();
    const bool real = m_real;
    for_each_in_rows(
        "miniapp::local_hamiltonian::parent::add_square", m_space, lines(), n,
        KOKKOS_LAMBDA(std::int64_t line, int k) {
          const Complex value = real ? Complex(reinterpret_cast<const Real*>(on_grid + line * row)[k])
                                     : on_grid[line * row + k];
          rho[line * n + k] += scale * occupations[band] * squared_modulus(value);
        });
  }

 private:
  std::int64_t lines() const { return std::int64_t{m_transform.planes()} * m_grid[1]; }
  void clear(Bands<Real> bands) const { Kokkos::deep_copy(m_space, bands.out, Complex(0)); }

  ExecutionSpace m_space;
  GridShape m_grid;
  bool m_real;
  SphereTransform<Real> m_transform;
  View<Complex*> m_band;
  View<Complex*> m_saved;  ///< It holds a copy of the grid.
};

}  // namespace

template <class Real>
std::unique_ptr<Engine<Real>> make_parent_engine(const Context& context, const PlaneWaves& waves) {
  return std::make_unique<ParentEngine<Real>>(context, waves);
}

template std::unique_ptr<Engine<float>> make_parent_engine(const Context&, const PlaneWaves&);
template std::unique_ptr<Engine<double>> make_parent_engine(const Context&, const PlaneWaves&);

}  // namespace miniapp::local
