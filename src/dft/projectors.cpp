// A projector is beta(G) = 4 pi / sqrt(volume) (-i)^l f(|G|) Y(G / |G|) exp(-i G . X).

#include "dft/projectors.hpp"

#include "dft/scaling.hpp"
#include "dft/slab.hpp"
#include "math/harmonic_recurrence.hpp"

namespace miniapp::dft {

namespace {

constexpr double momentum_spacing = 0.01;

std::vector<RadialFunction> all_shells(const Model& model) {
  std::vector<RadialFunction> shells;
  for (const Pseudopotential& one : model.pseudopotentials) {
    const Species transform =
        projectors_in_momentum_space(one, momentum_spacing, std::sqrt(2 * model.cutoff));
    shells.insert(shells.end(), transform.functions.begin(), transform.functions.end());
  }
  return shells;
}

/// A kernel evaluates the projectors through this object.
struct Evaluator {
  Sphere sphere;
  RadialTables shells;
  View<int*> angular_momenta;
  View<Projectors::Span*> spans;
  double scale;

  /// The loop calls use(row, complex factor, radial function, solid harmonic) for each projector of an atom.
  template <class T, class Use>
  KOKKOS_INLINE_FUNCTION void for_each(int atom, int g, const T (&q)[3], const Use& use) const {
    const auto [first_shell, last_shell, first_row] = spans(atom);
    if (first_shell == last_shell) return;
    T y[(highest_projector_l + 1) * (highest_projector_l + 1)];
    solid_harmonics(q[0], q[1], q[2], angular_momenta(last_shell - 1), y);
    const double length = Kokkos::sqrt(dot(sphere.vector(g), sphere.vector(g)));
    Complex factor = scale * sphere.phase(atom, g);
    for (int shell = first_shell, row = first_row, l = 0; shell < last_shell; ++shell) {
      for (; l < angular_momenta(shell); ++l) factor *= Complex(0, -1);
      const Dual<1> radial = shells(shell, length);
      for (int m = 0; m <= 2 * l; ++m) use(row++, factor, radial, y[l * l + m]);
    }
  }
};

}  // namespace

Projectors::Projectors(const Context& context, const Model& model, const Sphere& sphere)
    : m_context(context),
      m_model(model),
      m_sphere(sphere),
      m_shells(context.space, momentum_spacing, all_shells(model)),
      m_strengths(upload(context.space, "miniapp::dft::strengths", model.projector_strengths())),
      m_rows(allocate<double**>(context.space, "miniapp::dft::projectors", size(), 2 * sphere.size())) {
  std::vector<int> angular_momenta, first_shell{0};
  for (const Pseudopotential& one : model.pseudopotentials) {
    std::ranges::transform(one.projectors, std::back_inserter(angular_momenta), &Projector::l);
    first_shell.push_back(static_cast<int>(angular_momenta.size()));
  }
  std::vector<Span> spans;
  for (int row = 0; const Atom& atom : model.structure.atoms) {
    spans.push_back({first_shell[atom.species], first_shell[atom.species + 1], row});
    for (const Projector& projector : model.pseudopotentials[atom.species].projectors)
      row += 2 * projector.l + 1;
  }
  m_angular_momenta = upload(context.space, "miniapp::dft::angular_momenta", angular_momenta);
  m_spans = upload(context.space, "miniapp::dft::spans", spans);
}

void Projectors::place_atoms() {
  m_sphere.place_atoms(m_context.space, m_model.structure);
  const Evaluator projectors{m_sphere, m_shells, m_angular_momenta, m_spans,
                             4 * pi / std::sqrt(volume(m_model.structure.cell))};
  const auto rows = as_complex(m_rows);
  for_each_in_rows(
      "miniapp::dft::projectors", m_context.space, std::ssize(m_spans), m_sphere.size(),
      KOKKOS_LAMBDA(int atom, int g) {
        const Vector3 q = projectors.sphere.vector(g);
        projectors.for_each<double>(atom, g, {q[0], q[1], q[2]},
                                    [&](int row, Complex factor, const Dual<1>& radial, double harmonic) {
                                      rows(row, g) = radial.value * harmonic * factor;
                                    });
      });
}

void Projectors::for_each_panel(const Matrix& bands, const std::function<void(Range, const Matrix&)>& use) {
  if (size() == 0) return;
  for_each_row_panel(m_context, bands.extent_int(0), size(), [&](Range some) {
    if (m_products.extent_int(0) < some.size())
      m_products = allocate<double**>(m_context.space, "miniapp::dft::products", some.size(), size());
    const Matrix overlaps = rows_of(m_products, 0, some.size());
    inner_products(m_context.space, m_sphere, rows_of(bands, some), m_rows, overlaps);
    sum_over_ranks(m_context, overlaps);
    use(some, overlaps);
  });
}

void Projectors::apply(const Matrix& bands, const Matrix& out) {
  for_each_panel(bands, [&](Range some, const Matrix& overlaps) {
    scale(m_context.space, overlaps, m_strengths, false, overlaps);
    multiply(m_context.space, 1, overlaps, m_rows, 1, rows_of(out, some));
  });
}

double Projectors::energy(const Matrix& bands) {
  double sum = 0;
  for_each_panel(bands, [&](Range some, const Matrix& overlaps) {
    const auto scaled = allocate<double**>(m_context.space, "miniapp::dft::amplitudes", some.size(), size());
    scale(m_context.space, overlaps, m_strengths, false, scaled);
    sum += 2 * dot_product(m_context.space, flat(overlaps), flat(scaled));
  });
  return sum;
}

void Projectors::add_derivatives(const Matrix& bands, Derivatives& derivatives) {
  if (size() == 0) return;
  // The energy's gradient in each projector takes that projector's row for a while, unless a later panel
  // needs it.
  const bool in_place = bands.extent_int(0) * size() <= panel_elements(*m_context.launch);
  const Matrix by_projector = in_place
                                  ? m_rows
                                  : allocate<double**>(m_context.space, "miniapp::dft::projector_gradients",
                                                       size(), m_rows.extent(1));
  for_each_panel(bands, [&](Range some, const Matrix& overlaps) {
    scale(m_context.space, overlaps, m_strengths, false, overlaps);
    multiply(m_context.space, 4, transposed(overlaps), rows_of(bands, some), some.begin == 0 ? 0 : 1,
             by_projector);
  });
  const Evaluator projectors{m_sphere, m_shells, m_angular_momenta, m_spans,
                             4 * pi / std::sqrt(volume(m_model.structure.cell))};
  const auto gradients = as_complex(by_projector);
  // Six sums are the derivative by strain, three are that by position, and the last is twice the energy.
  const auto atoms = sum_for_each_atom<10>(
      "miniapp::dft::projector_forces", m_context.space, m_spans.extent_int(0), m_sphere.size(),
      KOKKOS_LAMBDA(int atom, int g, Sums<double, 10>& sums) {
        const Vector3 q = projectors.sphere.vector(g);
        Complex total;
        double by_momentum[3] = {};
        projectors.for_each<Dual<3>>(
            atom, g, {{q[0], 0}, {q[1], 1}, {q[2], 2}},
            [&](int row, Complex factor, const Dual<1>& radial, const Dual<3>& harmonic) {
              const Complex term = projectors.sphere.weight(g) * conj(gradients(row, g)) * factor;
              total += radial.value * harmonic.value * term;
              for (int a = 0; a < 3; ++a)
                by_momentum[a] += term.real() * (radial.slope[0] * q[a] * harmonic.value +
                                                 radial.value * harmonic.slope[a]);
            });
        add_outer_product(sums.value, by_momentum, {-q[0], -q[1], -q[2]});
        for (int a = 0; a < 3; ++a) sums[6 + a] += total.imag() * q[a];
        sums[9] += total.real();
      });
  for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
    derivatives.add_strain(atoms[atom].value);
    for (int a = 0; a < 3; ++a) derivatives.by_position[atom][a] += atoms[atom][6 + a];
    derivatives.add_dilation(-atoms[atom][9] / 2);
  }
  place_atoms();
}

}  // namespace miniapp::dft
