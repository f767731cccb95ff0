// SIRIUS's algorithm: one band at a time, with separate kernels to multiply on the grid and to accumulate.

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
        m_transform(m_space, waves),
        m_band(allocate<Complex*>(m_space, "miniapp::local_hamiltonian::band", waves.size())),
        m_saved(allocate<Complex*>(m_space, "miniapp::local_hamiltonian::saved",
                                   m_real ? 0 : point_count(m_grid))) {}

  Variant variant() const override { return Variant::parent; }

  void convolve(const Real* field, Term<Real> term, Bands<Real> bands) override {
    clear(bands);
    for (int b = 0; b < bands.count; ++b) {
      const auto band = bands.part(b, 1);
      m_transform.backward(band.in);
      multiply(field);
      accumulate(term, band);
    }
  }

  void spinors(SpinFields<Real> fields, const Real* kinetic, Bands<Real> bands) override {
    clear(bands);
    for (int b = 0; b < bands.count; ++b) {
      const auto band = bands.part(b, 1);
      const Real spin = b % 2 == 0 ? 1 : -1;
      m_transform.backward(band.in);
      Kokkos::deep_copy(m_space, m_saved, m_transform.on_grid());
      multiply(fields.v, fields.bz, spin);
      accumulate({.kinetic = kinetic}, band);
      multiply_saved(fields.bx, fields.by, spin);
      accumulate({}, bands.part(b ^ 1, 1));
    }
  }

  void interstitial(InterstitialFields<Real> fields, Bands<Real> bands, Complex* overlap) override {
    clear(bands);
    for (int b = 0; b < bands.count; ++b) {
      const auto band = bands.part(b, 1);
      m_transform.backward(band.in);
      Kokkos::deep_copy(m_space, m_saved, m_transform.on_grid());
      multiply(fields.step);
      m_transform.forward(overlap + b * bands.waves);
      multiply_saved(fields.step_times_v, nullptr, 0);
      accumulate({}, band);
      for (const Real* momentum : fields.momenta) {
        differentiate(momentum, band.in);
        m_transform.backward(m_band.data());
        multiply(fields.inverse_mass);
        accumulate({.momentum = momentum}, band);
      }
    }
  }

  void add_density(const Real* occupations, Real scale, Bands<Real> bands, Real* rho) override {
    for (int b = 0; b < bands.count; ++b) {
      m_transform.backward(bands.part(b, 1).in);
      add_square(occupations + b, scale, rho);
    }
  }

  // The kernels. They are public because a device compiler may allow no lambdas in private functions.

  /// Multiplies the grid by field + sign other.
  void multiply(const Real* field, const Real* other = nullptr, Real sign = 0) const {
    Complex* on_grid = m_transform.on_grid().data();
    const int n = m_grid[2], row = m_transform.row();
    const bool real = m_real;
    for_each_in_rows(
        "miniapp::local_hamiltonian::parent::multiply", m_space, lines(), n,
        KOKKOS_LAMBDA(std::int64_t line, int k) {
          const Real factor = other ? field[line * n + k] + sign * other[line * n + k] : field[line * n + k];
          if (real) {
            reinterpret_cast<Real*>(on_grid + line * row)[k] *= factor;
          } else {
            on_grid[line * row + k] *= factor;
          }
        });
  }

  /// Fills the grid with the saved band times x + i sign y.
  void multiply_saved(const Real* x, const Real* y, Real sign) const {
    const auto on_grid = m_transform.on_grid();
    const auto saved = m_saved;
    Kokkos::parallel_for(
        "miniapp::local_hamiltonian::parent::multiply_saved", RangePolicy(m_space, 0, on_grid.size()),
        KOKKOS_LAMBDA(std::int64_t i) { on_grid(i) = saved(i) * Complex(x[i], y ? sign * y[i] : 0); });
  }

  void differentiate(const Real* momentum, const Complex* in) const {
    const auto band = m_band;
    Kokkos::parallel_for(
        "miniapp::local_hamiltonian::parent::differentiate", RangePolicy(m_space, 0, band.size()),
        KOKKOS_LAMBDA(std::int64_t g) { band(g) = momentum[g] * in[g]; });
  }

  /// Transforms the grid forward, and adds it to a band's output.
  void accumulate(Term<Real> term, Bands<Real> band) const {
    const auto transformed = m_band;
    m_transform.forward(transformed.data());
    Kokkos::parallel_for(
        "miniapp::local_hamiltonian::parent::accumulate", RangePolicy(m_space, 0, band.waves),
        KOKKOS_LAMBDA(std::int64_t g) {
          Complex sum = term.momentum ? term.momentum[g] / 2 * transformed(g) : transformed(g);
          if (term.kinetic) sum += term.kinetic[g] * band.in[g];
          band.out[g] += sum;
        });
  }

  void add_square(const Real* occupation, Real scale, Real* rho) const {
    const Complex* on_grid = m_transform.on_grid().data();
    const int n = m_grid[2], row = m_transform.row();
    const bool real = m_real;
    for_each_in_rows(
        "miniapp::local_hamiltonian::parent::add_square", m_space, lines(), n,
        KOKKOS_LAMBDA(std::int64_t line, int k) {
          const Complex value = real ? Complex(reinterpret_cast<const Real*>(on_grid + line * row)[k])
                                     : on_grid[line * row + k];
          rho[line * n + k] += scale * *occupation * squared_modulus(value);
        });
  }

 private:
  std::int64_t lines() const { return std::int64_t{m_grid[0]} * m_grid[1]; }
  void clear(Bands<Real> bands) const {
    Kokkos::deep_copy(m_space, View<Complex*>(bands.out, bands.count * bands.waves), Complex(0));
  }

  ExecutionSpace m_space;
  GridShape m_grid;
  bool m_real;
  SphereTransform<Real> m_transform;
  View<Complex*> m_band;
  View<Complex*> m_saved;  ///< a copy of the grid
};

}  // namespace

template <class Real>
std::unique_ptr<Engine<Real>> make_parent_engine(const Context& context, const PlaneWaves& waves) {
  return std::make_unique<ParentEngine<Real>>(context, waves);
}

template std::unique_ptr<Engine<float>> make_parent_engine(const Context&, const PlaneWaves&);
template std::unique_ptr<Engine<double>> make_parent_engine(const Context&, const PlaneWaves&);

}  // namespace miniapp::local
